#include "barynet/study/grid.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "barynet/core/error.hpp"
#include "barynet/geometry/dimension.hpp"

namespace barynet {

Grid::Grid(std::vector<Index> counts, Box bounds, std::vector<bool> logged)
    : counts_(std::move(counts)),
      bounds_(std::move(bounds)),
      logged_(std::move(logged)),
      size_(size_for(counts_)) {
  assert(size_of(counts_) == bounds_.dimension());
  logged_.resize(counts_.size());
  for (Index j = 0; j < bounds_.dimension(); ++j) {
    const auto intervals = static_cast<double>(std::max<Index>(counts_[j] - 1, 1));
    const double lower = bounds_.lower[j];
    const double upper = bounds_.upper[j];
    if (logged_[j] && lower <= 0)
      throw bad_input(fmt::format("under `log`, the grid's axis {} must start above 0, not at {}",
                                  j + 1, lower));
    steps_.push_back((logged_[j] ? std::log10(upper) - std::log10(lower) : upper - lower) /
                     intervals);
  }
}

Index Grid::size_for(std::span<const Index> counts) {
  Index size = 1;
  for (const Index count : counts) {
    if (__builtin_mul_overflow(size, count, &size) || size > max_points) {
      throw bad_input(fmt::format("that many points pass the limit of {}", max_points));
    }
  }
  return size;
}

std::vector<Index> Grid::counts_for_spacing(const Box& bounds, double spacing) {
  std::vector<Index> counts;
  for (Index j = 0; j < bounds.dimension(); ++j) {
    const double steps = (bounds.upper[j] - bounds.lower[j]) / spacing;
    counts.push_back(steps == 0 ? 1 : 1 + std::llround(std::clamp<double>(steps, 1, max_points)));
  }
  return counts;
}

double Grid::coordinate(Index axis, Index k) const {
  const bool end = k > 0 && k == counts_[axis] - 1;
  if (logged_[axis] && k > 0 && !end)
    return std::pow(10, std::log10(bounds_.lower[axis]) + static_cast<double>(k) * steps_[axis]);
  return end ? bounds_.upper[axis] : bounds_.lower[axis] + static_cast<double>(k) * steps_[axis];
}

// A line at a time, along which only the last coordinate changes.
Matrix Grid::points(Index first, Index count, Index stride) const {
  const Index d = size_of(counts_);
  const Index last = d - 1;
  const double lower = bounds_.lower[last];
  const double step = steps_[last];
  Matrix points(count, d);
  for (Index done = 0; done < count;) {
    const Index number = first + done * stride;
    const Index k = number % counts_[last];
    const Index length = std::min(count - done, (counts_[last] - k + stride - 1) / stride);
    double* line = &points(done, 0);
    for (Index j = last - 1, rest = number / counts_[last]; j >= 0; rest /= counts_[j--]) {
      line[j] = coordinate(j, rest % counts_[j]);
    }
    with_dimension<1, 3>(d, [&]<int D>() {
      const Dimension<D> width(d);
      const std::array fixed{d > 1 ? line[0] : 0, d > 2 ? line[1] : 0};
      for (Index i = 0; i < length; ++i) {
        for (Index j = 0; j < width - 1; ++j) line[i * width + j] = j < 2 ? fixed[j] : line[j];
        line[i * width + width - 1] = lower + static_cast<double>(k + i * stride) * step;
      }
    });
    for (Index i = 0; i < length && logged_[last]; ++i)
      points(done + i, last) = coordinate(last, k + i * stride);
    done += length;
    points(done - 1, last) = coordinate(last, k + (length - 1) * stride);
  }
  return points;
}

}  // namespace barynet
