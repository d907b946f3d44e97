#include "barynet/geometry/cone.hpp"

#include "barynet/core/threads.hpp"
#include "tree_search.hpp"

namespace barynet {
namespace {

/// Of 45°, and a little less, so that no lattice has nodes on the cone's side.
constexpr double least_squared_cosine = 0.51;

double score_of(double squared_length, double height) {
  return height > 0 && height * height >= least_squared_cosine * squared_length
             ? squared_length / height
             : infinity;
}

struct ConeScorer {
  const KdTree& tree;
  Cone cone;

  [[nodiscard]] [[gnu::flatten]] double least(Index node) const {
    return cone.least_score(tree.lower(node), tree.upper(node));
  }
  [[gnu::flatten]] void scan(Slot first, Slot last, Shortlist& best) const {
    for (Slot slot = first; slot < last; ++slot)
      best.offer(cone.score(tree.points.row(slot).data()), slot);
  }
};

}  // namespace

double Cone::score(const double* x) const {
  const double squared = squared_distance(x, apex_, d_);
  double rest = squared;
  for (Index k = 0; k < std::abs(count_); ++k) {
    double along = 0;
    for (Index j = 0; j < d_; ++j) along += (x[j] - apex_[j]) * axes_[k * d_ + j];
    if (count_ < 0) return score_of(squared, along);
    rest -= along * along;
  }
  return rest >= least_squared_cosine * squared ? score_of(squared, std::sqrt(rest)) : infinity;
}

double Cone::least_score(const double* lower, const double* upper) const {
  const double squared = squared_gap(apex_, lower, upper, d_);
  if (squared == 0) return 0;
  // Bounds the height along the ray or else, from the least parts along the axes, above them.
  double height = 0;
  double farthest = 0;
  double along_axes = 0;
  for (Index j = 0; j < d_; ++j)
    farthest += std::pow(std::max(apex_[j] - lower[j], upper[j] - apex_[j]), 2);
  for (Index k = 0; k < std::abs(count_); ++k) {
    double least = 0;
    height = 0;
    for (Index j = 0; j < d_; ++j) {
      const auto [low, high] = std::minmax(
          {(lower[j] - apex_[j]) * axes_[k * d_ + j], (upper[j] - apex_[j]) * axes_[k * d_ + j]});
      least += low;
      height += high;
    }
    along_axes += std::pow(std::max({0.0, least, -height}), 2);
  }
  if (count_ >= 0) height = std::sqrt(std::max(0.0, farthest - along_axes));
  // The height is the root of a difference of squares, so it gets a wider margin than a distance.
  return score_of(squared * (1 - 1024 * distance_rounding), std::min(height, std::sqrt(squared)));
}

std::vector<Shortlist::Entry> cone_neighbours(const SampleIndex& index, MatrixView cones) {
  std::vector<Shortlist::Entry> found(cones.rows(), {infinity, no_neighbour});
  assert(cones.rows() == 0 || cones.columns() == Cone::width(index.dimension()));
  if (index.held() == 0) return found;
  parallel_ranges(cones.rows(), tree_search_grain, [&](Index first, Index last) {
    Shortlist best;
    for (Index i = first; i < last; ++i) {
      best.restart(index.points(), 1);
      search_tree(index.tree(), ConeScorer{index.tree(), {cones.row(i).data(), index.dimension()}},
                  best);
      for (const Shortlist::Entry& entry : best.finish()) found[i] = entry;
    }
  });
  return found;
}

}  // namespace barynet
