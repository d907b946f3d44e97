#include "barynet/parallel/communicator.hpp"

#include <cstring>

namespace barynet {
namespace {

// MPI counts are int, so longer runs travel in pieces.
constexpr Index longest_message = Index{1} << 30;

template <class Transfer>
void in_pieces(Index bytes, Transfer transfer) {
  for (Index first = 0; first < bytes; first += longest_message) {
    transfer(first, static_cast<int>(std::min(longest_message, bytes - first)));
  }
}

}  // namespace

Share even_share(Index total, Index part, Index parts) {
  const Index each = total / parts;
  const Index longer = total % parts;
  return {each * part + std::min(part, longer), each + (part < longer ? 1 : 0)};
}

Communicator::Communicator(MPI_Comm handle) : handle_(handle) {
  int started = 0;
  MPI_Initialized(&started);
  if (started == 0) throw failure("MPI is not running: call MPI_Init before using barynet");
  MPI_Comm_rank(handle_, &rank_);
  MPI_Comm_size(handle_, &size_);
}

void Communicator::reduce(std::span<double> values, MPI_Op operation) const {
  if (size_ == 1) return;
  MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_DOUBLE, operation,
                handle_);
}

void Communicator::reduce(std::span<Index> values, MPI_Op operation) const {
  if (size_ == 1) return;
  MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_INT64_T,
                operation, handle_);
}

Index Communicator::sum_before(Index value) const {
  Index sum = 0;
  MPI_Exscan(&value, &sum, 1, MPI_INT64_T, MPI_SUM, handle_);
  return rank_ == 0 ? 0 : sum;
}

void Communicator::barrier() const { MPI_Barrier(handle_); }

void Communicator::broadcast_bytes(void* data, Index bytes, int root) const {
  in_pieces(bytes, [&](Index first, int count) {
    MPI_Bcast(static_cast<char*>(data) + first, count, MPI_BYTE, root, handle_);
  });
}

std::vector<Index> Communicator::gather_counts(Index count) const {
  std::vector<Index> counts(size_);
  MPI_Allgather(&count, 1, MPI_INT64_T, counts.data(), 1, MPI_INT64_T, handle_);
  return counts;
}

void Communicator::gather_items(const void* own, void* all, std::span<const Index> counts,
                                Index width) const {
  if (std::reduce(counts.begin(), counts.end()) * width <= longest_message) {
    std::vector<int> bytes(size_);
    std::vector<int> offsets(size_);
    for (int r = 0; r < size_; ++r) bytes[r] = static_cast<int>(counts[r] * width);
    std::exclusive_scan(bytes.begin(), bytes.end(), offsets.begin(), 0);
    MPI_Allgatherv(own, bytes[rank_], MPI_BYTE, all, bytes.data(), offsets.data(), MPI_BYTE,
                   handle_);
    return;
  }
  char* place = static_cast<char*>(all);
  for (int r = 0; r < size_; place += counts[r] * width, ++r) {
    if (r == rank_ && counts[r] > 0) std::memcpy(place, own, counts[r] * width);
    broadcast_bytes(place, counts[r] * width, r);
  }
}

std::vector<Index> Communicator::exchange_counts(std::span<const Index> counts) const {
  std::vector<Index> received(size_);
  MPI_Alltoall(counts.data(), 1, MPI_INT64_T, received.data(), 1, MPI_INT64_T, handle_);
  return received;
}

void Communicator::exchange_items(const void* outgoing, std::span<const Index> sent, void* incoming,
                                  std::span<const Index> received, Index width) const {
  constexpr int tag = 1;
  std::vector<MPI_Request> requests;
  const char* from = static_cast<const char*>(outgoing);
  char* to = static_cast<char*>(incoming);
  for (int r = 0; r < size_; from += sent[r] * width, to += received[r] * width, ++r) {
    if (r == rank_) {
      if (sent[r] > 0 && received[r] > 0) std::memcpy(to, from, sent[r] * width);
      continue;
    }
    in_pieces(received[r] * width, [&](Index first, int count) {
      MPI_Irecv(to + first, count, MPI_BYTE, r, tag, handle_, &requests.emplace_back());
    });
    in_pieces(sent[r] * width, [&](Index first, int count) {
      MPI_Isend(from + first, count, MPI_BYTE, r, tag, handle_, &requests.emplace_back());
    });
  }
  MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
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
