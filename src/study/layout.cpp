#include "barynet/study/layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/random/sobol.hpp>
#include <cmath>
#include <numbers>

#include "barynet/core/error.hpp"
#include "barynet/core/hash.hpp"

namespace barynet {
namespace {

// Random numbers that depend on the seed and the stream's number alone.
class RandomStream {
 public:
  RandomStream(std::uint64_t seed, Index stream) : state_(mix(mix(seed) + stream)) {}

  std::uint64_t bits() { return state_ = mix(state_); }
  double uniform() { return unit_interval(bits()); }
  double normal() {
    const double radius = std::sqrt(-2 * std::log1p(-uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }

 private:
  std::uint64_t state_;
};

void fill_random(std::uint64_t seed, Index first, Matrix& points) {
  for (Index i = 0; i < points.rows(); ++i) {
    RandomStream random(seed, first + i);
    for (double& x : points.row(i)) x = random.uniform();
  }
}

// A seed other than 0 flips the same digits in every point, which keeps their evenness.
void fill_sobol(std::uint64_t seed, Index first, Matrix& points) {
  boost::random::sobol sequence(points.columns());
  sequence.seed(first);
  RandomStream random(seed, -1);
  std::vector<std::uint64_t> shift(points.columns());
  for (std::uint64_t& digits : shift) digits = seed == 0 ? 0 : random.bits();
  for (Index i = 0; i < points.rows(); ++i) {
    for (Index j = 0; j < points.columns(); ++j)
      points(i, j) = unit_interval(sequence() ^ shift[j]);
  }
}

// Gaussian clusters from 0.1 to 0.001 wide, and one cluster's worth spread over the whole cube.
void fill_clustered(std::uint64_t seed, Index first, Matrix& points) {
  constexpr Index clusters = 15;
  Matrix centres(clusters, points.columns());
  fill_random(seed, -clusters, centres);
  for (Index i = 0; i < points.rows(); ++i) {
    RandomStream random(seed, first + i);
    const auto cluster = static_cast<Index>(random.bits() % (clusters + 1));
    const double width = 0.1 * std::pow(0.01, static_cast<double>(cluster) / (clusters - 1));
    for (Index j = 0; j < points.columns(); ++j) {
      const double x =
          cluster == clusters ? random.uniform() : centres(cluster, j) + width * random.normal();
      points(i, j) = std::abs(std::remainder(x, 2));  // Mirrored at the cube's faces.
    }
  }
}

}  // namespace

PointLayout::PointLayout(Layout layout, const Box& bounds, const std::vector<Index>& counts,
                         std::uint64_t seed)
    : layout_(layout), bounds_(bounds), size_(Grid::size_for(counts)), seed_(seed) {
  if (layout == Layout::grid) grid_.emplace(counts, bounds);
  constexpr Index most = boost::random::default_sobol_table::max_dimension;
  if (layout == Layout::sobol && bounds.dimension() > most) {
    throw bad_input(fmt::format("Sobol points have at most {} dimensions: use random ones", most));
  }
}

PointLayout PointLayout::with_count(Layout layout, const Box& bounds, Index count,
                                    std::uint64_t seed) {
  if (layout != Layout::grid) return {layout, bounds, {count}, seed};
  const Index d = bounds.dimension();
  const Index side = std::llround(std::pow(count, 1 / static_cast<double>(d)));
  if (side < 2 && count > 1) {
    throw bad_input(fmt::format("a grid in {0} dimensions needs at least 2^{0} points", d));
  }
  return {layout, bounds, std::vector(d, side), seed};
}

PointLayout PointLayout::with_spacing(Layout layout, const Box& bounds, double spacing,
                                      std::uint64_t seed) {
  return {layout, bounds, Grid::counts_for_spacing(bounds, spacing), seed};
}

Matrix PointLayout::points(Index first, Index count) const {
  if (grid_) return grid_->points(first, count);
  Matrix points(count, bounds_.dimension());
  if (layout_ == Layout::random) fill_random(seed_, first, points);
  if (layout_ == Layout::sobol) fill_sobol(seed_, first, points);
  if (layout_ == Layout::clustered) fill_clustered(seed_, first, points);
  for (Index i = 0; i < count; ++i) {
    for (Index j = 0; j < points.columns(); ++j) {
      points(i, j) = std::lerp(bounds_.lower[j], bounds_.upper[j], points(i, j));
    }
  }
  return points;
}

}  // namespace barynet
