#include "solver_stage.hpp"

#include "index/tree_pricer.hpp"

namespace barynet {

void record(const Search& search, Index row, SparseWeights& found) {
  found.set(row, search.vertices, search.weights);
  found.status[row] = search.inside ? Status::inside : Status::outside;
}

void SolverStage::answer_all() {
  // Far more than are priced at once, so that few matrix products have idle columns.
  constexpr Index at_once = 256;
  std::vector<Search*> open;
  for (Index first = 0; first < batch_.found->rows(); first += at_once) {
    const Index count = std::min(at_once, batch_.found->rows() - first);
    searches_.resize(std::max(count, size_of(searches_)));
    open.clear();
    for (Index i = 0; i < count; ++i) open.push_back(begin(first + i, searches_[i]));
    solver_.settle(open);
    for (Index i = 0; i < count; ++i) conclude(first + i, searches_[i]);
  }
}

const Search* SolverStage::answer(Index row, std::span<const Slot> guess) {
  const Index d = batch_.index.dimension();
  const double* query = batch_.query(row);
  if (lies_in_void(row)) {
    batch_.defer(row);
    return nullptr;
  }
  if (mesh_.answer_singly(row)) return nullptr;
  Search* search = begin(row, searches_[0]);
  search->admit(batch_.index, guess);
  const Index leaves = leaves_priced();
  solver_.settle({&search, 1});
  mesh_.count_search(leaves_priced() - leaves);
  if (conclude(row, *search)) return search;
  void_centre_.assign(query, query + d);
  if (search->vertices.empty()) return nullptr;
  const double gap = batch_.index.nearest({query, 1, d}, 1).squared_distances[0];
  // Beside the hull, a small gap says little of the other queries in it.
  const bool is_void =
      !batch_.leave_out && !batch_.surroundings.known.contains(query, 2 * std::sqrt(gap));
  void_squared_ = is_void ? gap : 0;
  return search;
}

void SolverStage::end_batch() {
  for (Index row = 0; (row = twins_.next_doubtful(*batch_.found, row)) < batch_.found->rows();
       ++row) {
    Search* search = begin(row, searches_[0]);
    search->precise = true;
    solver_.settle({&search, 1});
    conclude(row, *search);
  }
}

Search* SolverStage::begin(Index row, Search& search) const {
  search.restart(batch_.found->queries[row], batch_.found->points.row(row), batch_.leave_out);
  return &search;
}

bool SolverStage::conclude(Index row, const Search& search) {
  const auto& reaches_elsewhere = batch_.surroundings.reaches_elsewhere;
  if (search.vertices.empty() ||
      (reaches_elsewhere && !search.at_sample && reaches_elsewhere(search.probe))) {
    batch_.defer(row);
    constexpr Index most_kept = 1 << 16;  // A search takes a kilobyte or so.
    if (size_of(*batch_.deferred) <= most_kept)
      batch_.deferred->back().search = std::make_unique<Search>(search);
    return false;
  }
  record(search, row, *batch_.found);
  batch_.stages.count(Stage::solver);
  return true;
}

}  // namespace barynet
