#include "farthest_points.hpp"

#include "barynet/geometry/clearances.hpp"

namespace barynet {
namespace {

Slot farthest_from_centre(const KdTree& tree) {
  std::vector<double> centre(tree.points.columns());
  for (Index j = 0; j < size_of(centre); ++j) centre[j] = (tree.lower(0)[j] + tree.upper(0)[j]) / 2;
  Clearances<any_dimension> clearances(tree);
  clearances.choose(centre.data());
  return clearances.farthest().slot;
}

}  // namespace

void add_farthest_points(const InputMap& map, MatrixView candidates, Index count, Matrix& chosen) {
  if (candidates.rows() == 0 || chosen.rows() >= count) return;
  const KdTree tree = build_search_tree(map.apply(candidates).points);
  if (chosen.rows() == 0) chosen.append(candidates.row(tree.rows[farthest_from_centre(tree)]));
  const Matrix taken = map.apply(chosen).points;
  with_dimension<2, 3>(map.dimension(), [&]<int D>() {
    Clearances<D> clearances(tree);
    for (Index i = 0; i < taken.rows(); ++i) clearances.choose(taken.row(i).data());
    while (chosen.rows() < count && clearances.farthest().squared > 0) {
      const Slot slot = clearances.farthest().slot;
      chosen.append(candidates.row(tree.rows[slot]));
      clearances.choose(tree.points.row(slot).data());
    }
  });
}

}  // namespace barynet
