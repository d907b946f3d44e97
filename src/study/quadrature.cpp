#include "quadrature.hpp"

#include <cmath>

namespace barynet {
namespace {

// Shifts the Sobol points off any samples that are Sobol points too.
constexpr std::uint64_t quadrature_seed = ~std::uint64_t{0};
// End nodes move inwards by this part of a gap, so that they get their own interval's slope.
constexpr double end_inset = 0x1p-16;

}  // namespace

Quadrature::Quadrature(const Communicator& world, const Box& bounds, const PointLayout& samples,
                       Index wanted) {
  const Index d = bounds.dimension();
  nudge_ = end_inset / 2 /
           (d == 1 ? bounds.upper[0] - bounds.lower[0]
                   : std::pow(samples.size(), 1 / static_cast<double>(d)));
  if (d == 1) {
    find_breaks(world, bounds, samples);
    steps_ = 2 * std::max<Index>(4, wanted / (2 * samples.size()));
    share_.count = std::max<Index>(0, size_of(breaks_) - 1) * (steps_ + 1);
    measure_ = world.max(breaks_.empty() ? -infinity : breaks_.back()) -
               world.min(breaks_.empty() ? infinity : breaks_.front());
    return;
  }
  sobol_ = PointLayout::with_count(Layout::sobol, bounds, wanted, quadrature_seed);
  share_ = even_share(wanted, world.rank(), world.size());
  for (Index j = 0; j < d && d <= 3; ++j) measure_ *= bounds.upper[j] - bounds.lower[j];
}

// A rank takes the intervals that start in its part of the range.
void Quadrature::find_breaks(const Communicator& world, const Box& bounds,
                             const PointLayout& samples) {
  const auto cut = [&](int rank) {
    if (rank == 0 || rank == world.size()) return rank == 0 ? -infinity : infinity;
    return std::lerp(bounds.lower[0], bounds.upper[0], static_cast<double>(rank) / world.size());
  };
  const double from = cut(world.rank());
  const double to = cut(world.rank() + 1);
  constexpr Index at_once = Index{1} << 16;
  double next = infinity;
  for (Index first = 0; first < samples.size(); first += at_once) {
    const Matrix points = samples.points(first, std::min(at_once, samples.size() - first));
    for (const double x : points.flat()) {
      if (x >= to) next = std::min(next, x);
      if (x >= from && x < to) breaks_.push_back(x);
    }
  }
  if (next < infinity) breaks_.push_back(next);
  std::ranges::sort(breaks_);
}

Quadrature::Nodes Quadrature::nodes(Index first, Index count) const {
  if (sobol_) {
    return {sobol_->points(share_.first + first, count),
            std::vector(count, 1 / static_cast<double>(sobol_->size())),
            std::vector(count, nudge_)};
  }
  Nodes nodes{Matrix(count, 1), std::vector<double>(count), std::vector<double>(count)};
  const auto steps = static_cast<double>(steps_);
  for (Index i = 0; i < count; ++i) {
    const Index interval = (first + i) / (steps_ + 1);
    const Index k = (first + i) % (steps_ + 1);
    const double gap = breaks_[interval + 1] - breaks_[interval];
    const double along = std::clamp(static_cast<double>(k) / steps, end_inset, 1 - end_inset);
    const double simpson = k == 0 || k == steps_ ? 1 : k % 2 == 1 ? 4 : 2;
    nodes.points(i, 0) = breaks_[interval] + along * gap;
    nodes.weights[i] = simpson / (3 * steps) * (gap / measure_);
    nodes.nudges[i] = nudge_ * gap;
  }
  return nodes;
}

}  // namespace barynet
