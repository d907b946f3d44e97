#include "barynet/parallel/route.hpp"

#include <array>

namespace barynet {

Route::Route(const Communicator& communicator, std::span<const int> ranks,
             std::span<const std::uint32_t> sources)
    : communicator_(communicator), sources_(ranks.size()), sent_(communicator.size(), 0) {
  // Four stretches of the rows are counted side by side, since one count must wait for its last.
  constexpr Index stretches = 4;
  const Index length = size_of(ranks) / stretches;
  std::vector<std::array<Index, stretches>> next(sent_.size());
  const auto for_each_row = [&, places = next.data()](const auto& visit) {
    for (Index first = 0; first < length; ++first) {
      for (Index k = 0; k < stretches; ++k) {
        const Index i = first + k * length;
        visit(i, places[ranks[i]][k]);
      }
    }
    for (Index i = stretches * length; i < size_of(ranks); ++i) visit(i, places[ranks[i]].back());
  };
  for_each_row([](Index, Index& count) { ++count; });
  Index placed = 0;
  for (Index rank = 0; rank < size_of(sent_); ++rank) {
    sent_[rank] = std::reduce(next[rank].begin(), next[rank].end());
    std::exclusive_scan(next[rank].begin(), next[rank].end(), next[rank].begin(), placed);
    placed += sent_[rank];
  }
  for_each_row([rows = sources_.data()](Index i, Index& place) {
    rows[place++] = static_cast<std::uint32_t>(i);
  });
  if (!sources.empty()) {
    for (std::uint32_t& row : sources_) row = sources[row];
  }
  received_ = communicator.exchange_counts(sent_);
  arrivals_ = std::reduce(received_.begin(), received_.end());
}

Route Route::in_place(const Communicator& communicator, Index rows) {
  Route route(communicator);
  route.in_place_ = true;
  route.arrivals_ = rows;
  return route;
}

Matrix Route::forward(Matrix rows, Index spare_rows) const {
  if (in_place_) return rows;
  return {forward<double>(rows.flat(), rows.columns(), spare_rows), rows.columns()};
}

Matrix Route::backward(Matrix replies, Index rows) const {
  if (in_place_ || replies.columns() == 0) return replies;
  const Index width = replies.columns();
  return {backward(std::move(replies).release(), width, rows, missing), width};
}

std::vector<Index> Route::leaving() const {
  std::vector<Index> counts = sent_;
  counts[communicator_.rank()] = 0;
  return counts;
}

std::pair<Buffer<Index>, std::vector<Index>> Route::measure(std::span<const Index> starts) const {
  Buffer<Index> lengths(arrivals_);
  for (Index i = 0; i < arrivals_; ++i) lengths[i] = starts[i + 1] - starts[i];
  std::vector<Index> by_rank;
  Index first = 0;
  for (const Index count : received_) {
    by_rank.push_back(starts[first + count] - starts[first]);
    first += count;
  }
  return {collect<Index>(lengths), by_rank};
}

}  // namespace barynet
