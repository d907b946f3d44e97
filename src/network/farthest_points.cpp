#include "farthest_points.hpp"

#include "barynet/geometry/dimension.hpp"

namespace barynet {
namespace {

/// Each candidate's squared distance to the nearest chosen point, under a tree that knows the
/// farthest in each node. A new point then visits only the nodes that it can change.
template <int D>
class Clearances {
 public:
  explicit Clearances(const KdTree& tree)
      : tree_(tree),
        dimension_(tree.points.columns()),
        squared_(tree.rows.size(), infinity),
        farthest_(tree.nodes.size(), {infinity, 0}) {}

  struct Farthest {
    double squared;
    Slot slot;
  };
  [[nodiscard]] Farthest farthest() const { return farthest_[0]; }

  void choose(const double* point, Index node = 0) {
    Farthest& best = farthest_[node];
    if (squared_gap(point, tree_.lower(node), tree_.upper(node), dimension_) >= best.squared)
      return;
    const KdTree::Node& cell = tree_.nodes[node];
    if (!cell.is_leaf()) {
      choose(point, node + 1);
      choose(point, cell.right);
      const Farthest left = farthest_[node + 1];
      best = left.squared >= farthest_[cell.right].squared ? left : farthest_[cell.right];
      return;
    }
    double most = 0;
#pragma omp simd reduction(max : most)
    for (Index slot = cell.first; slot < cell.last; ++slot) {
      const double* other = tree_.points.data() + slot * dimension_;
      squared_[slot] = std::min(squared_[slot], squared_distance(point, other, dimension_));
      most = std::max(most, squared_[slot]);
    }
    best = {most, cell.first};
    while (squared_[best.slot] < most) ++best.slot;
  }

 private:
  const KdTree& tree_;
  Dimension<D> dimension_;
  std::vector<double> squared_;
  std::vector<Farthest> farthest_;
};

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
