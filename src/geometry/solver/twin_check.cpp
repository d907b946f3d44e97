#include "barynet/geometry/twin_check.hpp"

#include "barynet/geometry/dimension.hpp"

namespace barynet {
namespace {

/// The first position from `first` on that holds a zero, or the size. Quick where few do.
Index next_zero(std::span<const double> weights, Index first) {
  constexpr Index block = 64;
  for (; first + block <= size_of(weights) && weights[first] != 0; first += block) {
    double least = 1;
#pragma omp simd reduction(min : least)
    for (Index i = first; i < first + block; ++i) least = std::min(least, weights[i]);
    if (least <= 0) break;
  }
  return std::find(weights.begin() + first, weights.end(), 0.0) - weights.begin();
}

/// How many samples under this node are within the twins' distance of the point.
Index count_twins(const KdTree& tree, Index node, const double* point) {
  const Index d = tree.points.columns();
  constexpr double squared = twin_distance * twin_distance;
  if (squared_gap(point, tree.lower(node), tree.upper(node), d) > squared) return 0;
  const auto [first, last, right] = tree.nodes[node];
  if (right != 0) {
    const Index count = count_twins(tree, node + 1, point);
    return count > 1 ? count : count + count_twins(tree, right, point);
  }
  Index count = 0;
  for (Slot slot = first; slot < last; ++slot)
    count += Index{squared_distance(tree.points.row(slot).data(), point, d) <= squared};
  return count;
}

}  // namespace

Index TwinCheck::next_doubtful(const SparseWeights& found, Index row) {
  // In high dimension no shortcut is taken, and a tree would not find the twins quickly.
  if (index_.dimension() > most_local_dimensions) return found.rows();
  for (; (row = next_zero(found.weights, row * found.width) / found.width) < found.rows(); ++row) {
    for (Index k = 0; k < found.width && found.status[row] == Status::inside; ++k) {
      const Slot slot = found.slots_of(row)[k];
      const double weight = found.weights_of(row)[k];
      if (weight == 1 && std::ranges::equal(index_.points().row(slot), found.points.row(row)))
        break;
      if (weight > 0 && may_have_twin(slot)) return row;
    }
    while (row + 1 < found.rows() && found.status[row + 1] != Status::inside) ++row;
  }
  return row;
}

bool TwinCheck::may_have_twin(Slot slot) {
  if (slot >= index_.held()) return true;
  twins_.resize(index_.held(), Twin::unknown);
  if (twins_[slot] == Twin::unknown)
    twins_[slot] = count_twins(index_.tree(), 0, index_.point(slot)) > 1 ? Twin::found : Twin::none;
  return twins_[slot] == Twin::found;
}

}  // namespace barynet
