#include "general_finder.hpp"

#include <numeric>

#include "interval_finder.hpp"
#include "packet_finder.hpp"

namespace barynet {

std::unique_ptr<SimplexFinder> SimplexFinder::make(const SampleIndex& index,
                                                   const Surroundings& surroundings) {
  const Index d = index.dimension();
  if (index.held() > d + 1 && !surroundings.resolution.lopsided) {
    // It takes any two held samples that follow each other for neighbours.
    if (d == 1 && surroundings.known.boxes.size() == 1)
      return make_interval_finder(index, surroundings);
    if (d > 1 && d <= most_local_dimensions) return make_packet_finder(index, surroundings);
  }
  return std::make_unique<GeneralFinder>(index, surroundings);
}

void record(const Search& search, Index row, SparseWeights& found) {
  found.set(row, search.vertices, search.weights);
  found.status[row] = search.inside ? Status::inside : Status::outside;
}

GeneralFinder::GeneralFinder(const SampleIndex& index, const Surroundings& surroundings)
    : index_(index),
      surroundings_(surroundings),
      solver_(index, surroundings.resolution),
      twins_(index),
      searches_(1) {}

void GeneralFinder::find(const OrderedQueries& queries, Index first, Index count, bool leave_out,
                         SparseWeights& found, std::vector<Deferred>& deferred) {
  const Index d = index_.dimension();
  found.resize(count, d, d + 1);
  std::ranges::copy(queries.points().slice(first, count).flat(), found.points.data());
  if (queries.is_sorted()) {
    std::ranges::copy(queries.positions().subspan(first, count), found.queries.begin());
  } else {
    std::iota(found.queries.begin(), found.queries.end(), first);
  }
  std::ranges::fill(found.status, Status::inside);
  found_ = &found;
  deferred_ = &deferred;
  leave_out_ = leave_out;
  deferred_rows_.clear();
  void_squared_ = 0;
  answer_all(queries, first);
  answer_doubtful_again();
  std::ranges::sort(deferred_rows_);
  found.remove_rows(deferred_rows_);
}

void GeneralFinder::answer_all(const OrderedQueries& /*queries*/, Index /*first*/) {
  constexpr Index at_once = 256;
  std::vector<Search*> open;
  for (Index first = 0; first < found_->rows(); first += at_once) {
    const Index count = std::min(at_once, found_->rows() - first);
    searches_.resize(std::max(count, size_of(searches_)));
    open.clear();
    for (Index i = 0; i < count; ++i) begin(first + i, *open.emplace_back(&searches_[i]));
    solver_.settle(open);
    for (Index i = 0; i < count; ++i) conclude(first + i, searches_[i]);
  }
}

const Search* GeneralFinder::answer(Index row, std::span<const Slot> guess) {
  const Index d = index_.dimension();
  const double* query = found_->points.row(row).data();
  if (lies_in_void(row)) {
    defer(row);
    return nullptr;
  }
  Search* search = searches_.data();
  begin(row, *search);
  search->admit(index_, guess);
  solver_.settle({&search, 1});
  if (conclude(row, *search)) return search;
  void_centre_.assign(query, query + d);
  if (search->vertices.empty()) return nullptr;
  const double gap = index_.nearest({query, 1, d}, 1).squared_distances[0];
  // Beside the hull, a small gap says little of the other queries in it.
  const bool is_void = !leave_out_ && !surroundings_.known.contains(query, 2 * std::sqrt(gap));
  void_squared_ = is_void ? gap : 0;
  return search;
}

void GeneralFinder::defer(Index row) {
  deferred_->push_back({found_->queries[row]});
  deferred_rows_.push_back(row);
  found_->status[row] = Status::missing_coordinate;  // Until the row goes, it has no face.
}

void GeneralFinder::begin(Index row, Search& search) const {
  search.restart(found_->queries[row], found_->points.row(row), leave_out_);
}

bool GeneralFinder::conclude(Index row, const Search& search) {
  const auto& reaches_elsewhere = surroundings_.reaches_elsewhere;
  if (search.vertices.empty() ||
      (reaches_elsewhere && !search.at_sample && reaches_elsewhere(search.probe))) {
    defer(row);
    // A search takes a kilobyte or so.
    if (size_of(*deferred_) <= 1 << 16) deferred_->back().search = std::make_unique<Search>(search);
    return false;
  }
  record(search, row, *found_);
  return true;
}

void GeneralFinder::answer_doubtful_again() {
  for (Index row = 0; (row = twins_.next_doubtful(*found_, row)) < found_->rows(); ++row) {
    Search* search = searches_.data();
    begin(row, *search);
    search->precise = true;
    solver_.settle({&search, 1});
    conclude(row, *search);
  }
}

}  // namespace barynet
