#pragma once

#include <algorithm>
#include <exception>
#include <numeric>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "barynet/core/buffer.hpp"
#include "barynet/core/error.hpp"
#include "barynet/parallel/ranks.hpp"

namespace barynet {

/// One of the parts of `total` rows that are split evenly and in order.
struct Share {
  Index first = 0;
  Index count = 0;
};
[[nodiscard]] Share even_share(Index total, Index part, Index parts);

/// Items grouped by rank, in rank order.
template <class T>
struct ByRank {
  Buffer<T> items;
  std::vector<Index> counts;
};

enum class Reduction { sum, min, max };

/// The few collective operations that barynet needs. In the serial state, which is the default,
/// there is one rank and MPI is never called. Members that follow `is_serial` are collective.
class Communicator : public Ranks {
 public:
  Communicator() = default;
  explicit Communicator(Ranks ranks);

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] bool is_serial() const { return transport() == nullptr; }

  /// The same ranks, with messages that never meet this one's. Destroying its last copy is
  /// collective too.
  [[nodiscard]] Communicator duplicate() const;

  /// Reductions of double or Index. The `_each` forms work in place, element by element.
  template <class T>
  [[nodiscard]] T sum(T value) const {
    return reduced(value, Reduction::sum);
  }
  template <class T>
  [[nodiscard]] T min(T value) const {
    return reduced(value, Reduction::min);
  }
  template <class T>
  [[nodiscard]] T max(T value) const {
    return reduced(value, Reduction::max);
  }
  void sum_each(std::span<double> values) const { reduce(values, Reduction::sum); }
  void sum_each(std::span<Index> values) const { reduce(values, Reduction::sum); }
  void min_each(std::span<double> values) const { reduce(values, Reduction::min); }
  void max_each(std::span<double> values) const { reduce(values, Reduction::max); }
  [[nodiscard]] bool any(bool flag) const { return max(Index{flag}) != 0; }
  /// The sum of `value` over the lower ranks.
  [[nodiscard]] Index sum_before(Index value) const;
  void barrier() const;

  /// Gives every rank the root's vector or string.
  template <class Container>
  void broadcast(Container& items, int root = 0) const {
    Index count = size_of(items);
    broadcast_bytes(&count, sizeof count, root);
    items.resize(count);
    broadcast_bytes(items.data(), count * sizeof(typename Container::value_type), root);
  }

  /// Every rank's items, on every rank.
  template <class T>
  [[nodiscard]] ByRank<T> all_gather(std::span<const T> items) const {
    ByRank<T> all{{}, gather_counts(size_of(items))};
    all.items.resize(std::reduce(all.counts.begin(), all.counts.end()));
    gather_items(items.data(), all.items.data(), all.counts, sizeof(T));
    return all;
  }

  /// Sends each rank one count, and returns the count from each.
  [[nodiscard]] std::vector<Index> exchange_counts(std::span<const Index> counts) const;

  /// Sends each rank its run of `items`, and returns the runs sent here. Any size is safe.
  template <class T>
  [[nodiscard]] ByRank<T> exchange(std::span<const T> items, std::span<const Index> counts) const {
    static_assert(std::is_trivially_copyable_v<T>);
    ByRank<T> received{{}, exchange_counts(counts)};
    received.items.resize(std::reduce(received.counts.begin(), received.counts.end()));
    exchange_items(items.data(), counts, received.items.data(), received.counts, sizeof(T));
    return received;
  }

  /// As `exchange`, where each rank knows what it will get. Counts are of items `width` bytes wide.
  /// A rank's run to itself is copied only if both of its counts include it.
  void exchange_items(const void* outgoing, std::span<const Index> sent, void* incoming,
                      std::span<const Index> received, Index width) const;

  /// Runs work that does not communicate. If it throws on any rank, every rank throws the lowest
  /// such rank's error, so that none is left waiting.
  template <class Work>
  void together(Work&& work) const {
    std::exception_ptr thrown;
    try {
      work();
    } catch (...) {
      thrown = std::current_exception();
    }
    share_error(thrown);
  }

 private:
  template <class T>
  T reduced(T value, Reduction reduction) const {
    reduce(std::span<T>(&value, 1), reduction);
    return value;
  }
  void reduce(std::span<double> values, Reduction reduction) const;
  void reduce(std::span<Index> values, Reduction reduction) const;
  void broadcast_bytes(void* data, Index bytes, int root) const;
  [[nodiscard]] std::vector<Index> gather_counts(Index count) const;
  void gather_items(const void* own, void* all, std::span<const Index> counts, Index width) const;
  void share_error(const std::exception_ptr& thrown) const;

  int rank_ = 0;
  int size_ = 1;
};

}  // namespace barynet
