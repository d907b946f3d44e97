#pragma once

#include <vector>

#include "barynet/geometry/box.hpp"
#include "barynet/geometry/dimension.hpp"
#include "barynet/geometry/kd_tree.hpp"

namespace barynet {

/// Each candidate's squared distance to the nearest chosen point, under a tree that knows the
/// farthest in each node. A new point then visits only the nodes that it can change.
template <int D>
class Clearances {
 public:
  /// `squared` holds, by slot, the distances to any points chosen before.
  explicit Clearances(const KdTree& tree, std::vector<double> squared = {})
      : tree_(tree),
        dimension_(tree.points.columns()),
        squared_(std::move(squared)),
        farthest_(tree.nodes.size(), {infinity, 0}) {
    squared_.resize(tree.rows.size(), infinity);
  }

  [[nodiscard]] double squared(Slot slot) const { return squared_[slot]; }

  struct Farthest {
    double squared;
    Slot slot;
  };
  /// Once a point has been chosen.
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

}  // namespace barynet
