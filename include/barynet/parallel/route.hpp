#pragma once

#include <span>
#include <vector>

#include "barynet/core/matrix.hpp"
#include "barynet/geometry/dimension.hpp"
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

  [[nodiscard]] bool is_in_place() const { return in_place_; }
  /// How many rows arrive here.
  [[nodiscard]] Index arrivals() const { return arrivals_; }
  /// How many arrive from each rank; they are in rank order.
  [[nodiscard]] std::span<const Index> arrivals_by_rank() const { return received_; }
  /// The source row of each row sent, in the order of the replies from `collect`.
  [[nodiscard]] std::span<const std::uint32_t> sources() const { return sources_; }

  /// The result has room for `spare_rows` more.
  template <class T>
  [[nodiscard]] Buffer<T> forward(std::span<const T> rows, Index width = 1,
                                  Index spare_rows = 0) const {
    if (in_place_) return {rows.begin(), rows.end()};
    Buffer<T> arrived((arrivals_ + spare_rows) * width);
    arrived.resize(arrivals_ * width);
    Buffer<T> packed((size_of(sources_) - staying()) * width);
    for_each_sent(packed.data(), arrived.data(), width, [&](T* row, Index source, auto columns) {
      for (Index j = 0; j < columns; ++j) row[j] = rows[source * columns + j];
    });
    communicator_.exchange_items(packed.data(), leaving(), arrived.data(), received_,
                                 width * Index{sizeof(T)});
    return arrived;
  }
  [[nodiscard]] Matrix forward(Matrix rows, Index spare_rows = 0) const;

  /// One reply for each arrival goes back. They come in the order of `sources()`.
  template <class T>
  [[nodiscard]] Buffer<T> collect(std::span<const T> replies, Index width = 1) const {
    if (in_place_) return {replies.begin(), replies.end()};
    Buffer<T> collected(size_of(sources_) * width);
    communicator_.exchange_items(replies.data(), received_, collected.data(), sent_,
                                 width * Index{sizeof(T)});
    return collected;
  }

  /// As `collect`, with each reply placed in its source's row, out of `rows`.
  template <class T>
  [[nodiscard]] Buffer<T> backward(Buffer<T> replies, Index width, Index rows, T unsent) const {
    if (in_place_) return replies;
    Buffer<T> packed((size_of(sources_) - staying()) * width);
    communicator_.exchange_items(replies.data(), received_, packed.data(), leaving(),
                                 width * Index{sizeof(T)});
    Buffer<T> placed(rows * width);
    if (size_of(sources_) != rows) std::ranges::fill(placed, unsent);
    T* const out = placed.data();
    for_each_sent(packed.data(), replies.data(), width, [out](T* row, Index source, auto columns) {
      for (Index j = 0; j < columns; ++j) out[source * columns + j] = row[j];
    });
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
  [[nodiscard]] Index staying() const { return sent_[communicator_.rank()]; }
  /// How many go to each other rank.
  [[nodiscard]] std::vector<Index> leaving() const;

  /// Calls `copy(row, source, width)` for each row sent. One that stays has its place among the
  /// arrivals, and so is copied once; the others follow each other in `packed`.
  template <class T, class Copy>
  void for_each_sent(T* packed, T* arrivals, Index width, Copy copy) const {
    const int own = communicator_.rank();
    T* const own_arrivals =
        arrivals + std::reduce(received_.begin(), received_.begin() + own) * width;
    // Like parts of all ranks' runs come from about the same source rows, which stay in cache.
    const Index parts = 1 + size_of(sources_) / std::max<Index>(4096, 64 * size_of(sent_));
    with_dimension<1, 3>(width, [&]<int Width>() {
      const Dimension<Width> columns(width);
      for (Index part = 0; part < parts; ++part) {
        const std::uint32_t* run = sources_.data();
        T* next_packed = packed;
        for (Index rank = 0; rank < size_of(sent_); run += sent_[rank++]) {
          T* const rows = rank == own ? own_arrivals : next_packed;
          const Index last = sent_[rank] * (part + 1) / parts;
          for (Index i = sent_[rank] * part / parts; i < last; ++i)
            copy(rows + i * columns, run[i], columns);
          next_packed += rank == own ? 0 : sent_[rank] * columns;
        }
      }
    });
  }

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
