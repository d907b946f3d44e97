#include "barynet/geometry/simplex_finder.hpp"
#include "packet_finder.hpp"

namespace barynet {

double usual_step(const SampleIndex& index, MatrixView queries) {
  if (queries.rows() < 2) return infinity;
  constexpr Index trials = 16;
  std::array<double, trials> steps;
  for (Index trial = 0; trial < trials; ++trial) {
    const Index i = (queries.rows() - 1) * (2 * trial + 1) / (2 * trials + 1);
    const double spacing = index.nearest(queries.slice(i, 1), 4).squared_distances.back();
    const double step =
        squared_distance(queries.row(i).data(), queries.row(i + 1).data(), queries.columns());
    steps[trial] = spacing > 0 ? step / spacing : infinity;
  }
  std::ranges::sort(steps);
  return steps[trials * 3 / 4];
}

OrderedQueries::OrderedQueries(const SampleIndex& index, MatrixView queries) : given_(queries) {
  const Index d = queries.columns();
  if (queries.rows() < 16 || index.held() == 0 || d < 2 || d > most_local_dimensions) return;
  // So few lie too far apart to share their samples.
  if (queries.rows() <= 1024 && 256 * queries.rows() < index.held()) return;
  // In so fine a grid, few enough simplices are met that each can be found on its own.
  if (queries.rows() > 1024 && usual_step(index, queries) * (d == 2 ? 100 : 64) < 1) return;
  sorted_ = sort_spatially(queries, largest_group);
  for (const KdTree::Node& node : sorted_.nodes) {
    if (node.is_leaf()) group_ends_.push_back(node.last);
  }
}

Index OrderedQueries::group_end(Index query) const {
  const Index limit = query + largest_group;
  if (!is_sorted()) return limit;
  return std::min<Index>(limit, *std::ranges::upper_bound(group_ends_, query));
}

}  // namespace barynet
