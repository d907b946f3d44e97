#include "barynet/parallel/route.hpp"

namespace barynet {

Route::Route(const Communicator& communicator, std::span<const int> ranks,
             std::span<const std::uint32_t> sources)
    : communicator_(communicator), sources_(ranks.size()), sent_(communicator.size(), 0) {
  for (const int rank : ranks) ++sent_[rank];
  std::vector<Index> next(sent_.size());
  std::exclusive_scan(sent_.begin(), sent_.end(), next.begin(), Index{0});
  for (Index i = 0; i < size_of(ranks); ++i) {
    sources_[next[ranks[i]]++] = sources.empty() ? static_cast<std::uint32_t>(i) : sources[i];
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
