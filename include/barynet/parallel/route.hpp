#pragma once

#include <span>
#include <vector>

#include "barynet/core/matrix.hpp"
#include "barynet/parallel/communicator.hpp"

namespace barynet {

/// A plan that sends rows to ranks and brings one reply back for each. All members but the
/// accessors are collective.
class Route {
 public:
  /// Sends row `sources[i]` to rank `ranks[i]`; without sources, row i. A row may go to several
  /// ranks or to none.
  Route(const Communicator& communicator, std::span<const int> ranks,
        std::span<const std::uint32_t> sources = {});
  /// Leaves each of `rows` rows where it is, at no cost. All ranks must choose this together.
  [[nodiscard]] static Route in_place(const Communicator& communicator, Index rows);

  /// How many rows arrive here.
  [[nodiscard]] Index arrivals() const { return arrivals_; }
  /// How many arrive from each rank; they are in rank order.
  [[nodiscard]] std::span<const Index> arrivals_by_rank() const { return received_; }
  /// The source row of each row sent, in the order of the replies from `collect`.
  [[nodiscard]] std::span<const std::uint32_t> sources() const { return sources_; }
  /// How many go to each rank.
  [[nodiscard]] std::span<const Index> departures_by_rank() const { return sent_; }

  template <class T>
  [[nodiscard]] Buffer<T> forward(std::span<const T> rows, Index width = 1) const {
    if (in_place_) return {rows.begin(), rows.end()};
    Buffer<T> packed(size_of(sources_) * width);
    T* next = packed.data();
    for (const Index source : sources_) {
      for (Index j = 0; j < width; ++j) *next++ = rows[source * width + j];
    }
    return communicator_.exchange<T>(packed, scaled(sent_, width)).items;
  }
  [[nodiscard]] Matrix forward(Matrix rows) const;

  /// One reply for each arrival goes back. They come in the order of `sources()`.
  template <class T>
  [[nodiscard]] Buffer<T> collect(std::span<const T> replies, Index width = 1) const {
    if (in_place_) return {replies.begin(), replies.end()};
    return communicator_.exchange<T>(replies, scaled(received_, width)).items;
  }

  /// As `collect`, with each reply placed in its source's row, out of `rows`.
  template <class T>
  [[nodiscard]] Buffer<T> backward(Buffer<T> replies, Index width, Index rows, T unsent) const {
    if (in_place_) return replies;
    replies = collect<T>(replies, width);
    Buffer<T> placed(rows * width);
    if (size_of(sources_) != rows) std::ranges::fill(placed, unsent);
    const T* next = replies.data();
    for (const Index source : sources_) {
      for (Index j = 0; j < width; ++j) placed[source * width + j] = *next++;
    }
    return placed;
  }
  [[nodiscard]] Matrix backward(Matrix replies, Index rows) const;

  /// Rows of any length: row i is items[starts[i]] up to items[starts[i + 1]].
  template <class T>
  struct Lists {
    Buffer<Index> starts = Buffer<Index>(1, 0);
    Buffer<T> items;
    void end_row() { starts.push_back(size_of(items)); }
    [[nodiscard]] std::span<const T> row(Index i) const {
      return std::span(items).subspan(starts[i], starts[i + 1] - starts[i]);
    }
  };

  /// One list for each arrival goes back. Each of the `rows` source rows gets its replies joined.
  template <class T>
  [[nodiscard]] Lists<T> backward(Lists<T> replies, Index rows) const {
    if (in_place_) return replies;
    const auto [lengths, by_rank] = measure(replies.starts);
    const Buffer<T> items = communicator_.exchange<T>(replies.items, by_rank).items;
    Lists<T> placed{Buffer<Index>(rows + 2, 0), Buffer<T>(items.size())};
    for (Index i = 0; i < size_of(sources_); ++i) placed.starts[sources_[i] + 2] += lengths[i];
    std::partial_sum(placed.starts.begin(), placed.starts.end(), placed.starts.begin());
    const T* next = items.data();
    for (Index i = 0; i < size_of(sources_); next += lengths[i++]) {
      Index& start = placed.starts[sources_[i] + 1];
      std::copy_n(next, lengths[i], placed.items.begin() + start);
      start += lengths[i];
    }
    placed.starts.pop_back();
    return placed;
  }

 private:
  explicit Route(const Communicator& communicator) : communicator_(communicator) {}
  static std::vector<Index> scaled(std::vector<Index> counts, Index width);
  /// The lengths of the lists that come back, and how many items go to each rank.
  [[nodiscard]] std::pair<Buffer<Index>, std::vector<Index>> measure(
      std::span<const Index> starts) const;

  Communicator communicator_;
  bool in_place_ = false;
  Buffer<std::uint32_t> sources_;
  std::vector<Index> sent_;
  std::vector<Index> received_;
  Index arrivals_ = 0;
};

}  // namespace barynet
