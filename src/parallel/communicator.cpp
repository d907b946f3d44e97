#include "barynet/parallel/communicator.hpp"

#include <cstring>

#include "barynet/parallel/transport.hpp"

namespace barynet {

Share even_share(Index total, Index part, Index parts) {
  const Index each = total / parts;
  const Index longer = total % parts;
  return {each * part + std::min(part, longer), each + (part < longer ? 1 : 0)};
}

Communicator::Communicator(Ranks ranks) : Ranks(std::move(ranks)) {
  if (is_serial()) return;
  rank_ = transport()->rank();
  size_ = transport()->size();
}

Communicator Communicator::duplicate() const {
  return is_serial() ? *this : Communicator(Ranks(transport()->duplicate()));
}

void Communicator::reduce(std::span<double> values, Reduction reduction) const {
  if (size_ > 1) transport()->reduce(values, reduction);
}

void Communicator::reduce(std::span<Index> values, Reduction reduction) const {
  if (size_ > 1) transport()->reduce(values, reduction);
}

Index Communicator::sum_before(Index value) const {
  return size_ > 1 ? transport()->sum_before(value) : 0;
}

void Communicator::barrier() const {
  if (size_ > 1) transport()->barrier();
}

void Communicator::broadcast_bytes(void* data, Index bytes, int root) const {
  if (size_ > 1) transport()->broadcast(data, bytes, root);
}

std::vector<Index> Communicator::gather_counts(Index count) const {
  std::vector<Index> counts(size_, count);
  if (size_ > 1) transport()->gather_counts(count, counts);
  return counts;
}

void Communicator::gather_items(const void* own, void* all, std::span<const Index> counts,
                                Index width) const {
  if (size_ > 1) {
    transport()->gather_items(own, all, counts, width);
  } else if (counts[0] * width > 0) {
    std::memcpy(all, own, counts[0] * width);
  }
}

std::vector<Index> Communicator::exchange_counts(std::span<const Index> counts) const {
  std::vector<Index> received(counts.begin(), counts.end());
  if (size_ > 1) transport()->exchange_counts(counts, received);
  return received;
}

void Communicator::exchange_items(const void* outgoing, std::span<const Index> sent, void* incoming,
                                  std::span<const Index> received, Index width) const {
  if (sent[rank_] * width > 0 && received[rank_] > 0) {
    const auto own_offset = [&](std::span<const Index> counts) {
      return std::reduce(counts.begin(), counts.begin() + rank_) * width;
    };
    std::memcpy(static_cast<char*>(incoming) + own_offset(received),
                static_cast<const char*>(outgoing) + own_offset(sent), sent[rank_] * width);
  }
  if (size_ > 1) transport()->exchange_items(outgoing, sent, incoming, received, width);
}

void Communicator::share_error(const std::exception_ptr& thrown) const {
  const auto first = static_cast<int>(min(Index{thrown ? rank_ : size_}));
  if (first == size_) return;
  Fault fault = Fault::failure;
  std::string message;
  if (first == rank_) {
    try {
      std::rethrow_exception(thrown);
    } catch (const Error& error) {
      fault = error.fault();
      message = error.what();
    } catch (const std::bad_alloc&) {
      message = "out of memory: use more ranks, or more memory for each";
    } catch (const std::exception& error) {
      message = error.what();
    }
  }
  broadcast_bytes(&fault, sizeof fault, first);
  broadcast(message, first);
  throw Error(fault, message);
}

}  // namespace barynet
