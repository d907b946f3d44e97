#include "barynet/basis/grid_axis.hpp"

#include <cassert>
#include <numeric>
#include <span>

namespace barynet {
namespace {

constexpr Index buckets_per_level = 4;
/// A stencil skips a level that is nearer than this share of its interval to the last one taken.
/// The weights then sum to under 20 in size on any axis, and even or gently graded ones skip
/// nothing.
constexpr double least_step = 0.45;

}  // namespace

void Taps::add(Index level, double weight, double slope) {
  const Index k = std::find(levels.begin(), levels.begin() + count, level) - levels.begin();
  if (k == count) {
    assert(count < most);
    levels[count++] = level;
    weights[k] = slopes[k] = 0;
  }
  weights[k] += weight;
  slopes[k] += slope;
}

Axis::Axis(std::vector<double> levels, int degree)
    : levels_(std::move(levels)),
      buckets_per_unit_(static_cast<double>(buckets_per_level * size()) /
                        (levels_.back() - levels_.front())),
      first_intervals_(buckets_per_level * size() + 3, 0) {
  assert(size() >= 2 && std::ranges::is_sorted(levels_) && degree >= 1 && degree <= 5);
  for (Index i = 1; i + 1 < size(); ++i) ++first_intervals_[bucket_of(levels_[i]) + 1];
  std::partial_sum(first_intervals_.begin(), first_intervals_.end(), first_intervals_.begin());
  for (Index i = 0; i + 1 < size(); ++i) stencils_.push_back(choose_stencil(i, degree));
}

Axis::Stencil Axis::choose_stencil(Index interval, int degree) const {
  const double step = least_step * (levels_[interval + 1] - levels_[interval]);
  std::vector<Index> below{interval};
  std::vector<Index> above{interval + 1};
  for (int k = 1; k < degree; ++k) {
    const auto first = levels_.begin();
    const Index lower =
        std::upper_bound(first, first + below.back(), levels_[below.back()] - step) - first - 1;
    const Index upper =
        std::lower_bound(first + above.back() + 1, levels_.end(), levels_[above.back()] + step) -
        first;
    if (lower >= 0) below.push_back(lower);
    if (upper < size()) above.push_back(upper);
  }
  // Half from each side, and what one side lacks from the other.
  const Index half = degree / 2 + 1;
  const bool is_centred = size_of(below) >= half && size_of(above) >= half;
  const Index wanted = is_centred ? 2 * half : degree + 1;
  below.resize(std::min(size_of(below), wanted - std::min(half, size_of(above))));
  above.resize(std::min(size_of(above), wanted - size_of(below)));
  Stencil stencil{{}, static_cast<std::uint8_t>(below.size() + above.size()), wanted > degree + 1};
  std::ranges::copy(above, std::ranges::reverse_copy(below, stencil.levels.begin()).out);
  return stencil;
}

void Axis::add_polynomial(Index interval, double x, double weight_share, double slope_share,
                          Taps& taps) const {
  const Stencil& stencil = stencils_[interval];
  const Index parts = stencil.is_mean ? 2 : 1;
  for (Index part = 0; part < parts; ++part) {
    const auto used = std::span(stencil.levels).subspan(part, stencil.count + 1 - parts);
    for (const Index level : used) {
      // Lagrange's product and its derivative. On a level it is exactly 1 or 0.
      double product = 1, slope = 0, scale = static_cast<double>(parts);
      for (const Index other : used) {
        if (other == level) continue;
        slope = slope * (x - levels_[other]) + product;
        product *= x - levels_[other];
        scale *= levels_[level] - levels_[other];
      }
      taps.add(level, weight_share * product / scale,
               slope_share == 0 ? 0 : slope_share * slope / scale);
    }
  }
}

Taps Axis::taps_at(double x, bool slopes) const {
  const Index interval = interval_of(x);
  const bool on_crease = slopes && interval > 0 && x == levels_[interval];
  Taps taps;
  add_polynomial(interval, x, 1, on_crease ? 0.5 : slopes ? 1 : 0, taps);
  if (on_crease) add_polynomial(interval - 1, x, 0, 0.5, taps);
  return taps;
}

}  // namespace barynet
