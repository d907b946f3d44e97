#include "barynet/geometry/simplex_finder.hpp"
#include "packet_finder.hpp"

namespace barynet {
namespace {

/// Whether most queries are a small step from the one before, by the samples' spacing there.
bool follow_closely(const SampleIndex& index, MatrixView queries) {
  constexpr Index trials = 16;
  Index close = 0;
  for (Index trial = 0; trial < trials; ++trial) {
    const Index i = (queries.rows() - 1) * (2 * trial + 1) / (2 * trials + 1);
    const double spacing = index.nearest(queries.slice(i, 1), 4).squared_distances.back();
    const double step =
        squared_distance(queries.row(i).data(), queries.row(i + 1).data(), queries.columns());
    // Few enough simplices are then met, in all, that each can be found on its own.
    close += step < spacing / (queries.columns() == 2 ? 100 : 64) ? 1 : 0;
  }
  return close > trials * 3 / 4;
}

}  // namespace

OrderedQueries::OrderedQueries(const SampleIndex& index, MatrixView queries) : given_(queries) {
  const Index d = queries.columns();
  if (queries.rows() < 16 || index.held() == 0 || d < 2 || d > most_packet_dimensions) return;
  // So few lie too far apart to share their samples.
  if (queries.rows() <= 1024 && 256 * queries.rows() < index.held()) return;
  if (queries.rows() > 1024 && follow_closely(index, queries)) return;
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
