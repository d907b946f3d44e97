#include "barynet/study/grid.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "barynet/core/digits.hpp"
#include "barynet/core/error.hpp"
#include "barynet/geometry/dimension.hpp"

namespace barynet {
namespace {

/// In cells. A coordinate that was stored as a float may miss a cell's edge by this much.
constexpr double edge_tolerance = 1e-3;

/// Without the rounding that would make 3 × 0.1 read 0.30000000000000004.
double tidy(double x) { return rounded_to_digits(x, 15); }

}  // namespace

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

std::vector<double> Grid::axis(Index number) const {
  std::vector<double> coordinates(counts_[number]);
  for (Index k = 0; k < counts_[number]; ++k) coordinates[k] = coordinate(number, k);
  return coordinates;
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

Box centres_covering(const Box& box, std::span<const double> cells) {
  Box centres;
  for (Index j = 0; j < box.dimension(); ++j) {
    const double first = std::floor(box.lower[j] / cells[j] + edge_tolerance);
    const double end = std::max(std::ceil(box.upper[j] / cells[j] - edge_tolerance), first + 1);
    if (!(std::max(-first, end) <= max_points))
      throw bad_input(fmt::format("{} is too small beside the samples' coordinates", cells[j]));
    centres.lower.push_back(tidy((first + 0.5) * cells[j]));
    centres.upper.push_back(tidy((end - 0.5) * cells[j]));
  }
  return centres;
}

Box centres_on_sphere(const Box& box, std::span<const double> cells, Index east, Index north) {
  Box centres = centres_covering(box, cells);
  const auto fill = [&](Index j, double middle, double span) {
    const double half = (std::max(std::round(span / cells[j]), 1.0) - 1) * cells[j] / 2;
    centres.lower[j] = tidy(middle - half);
    centres.upper[j] = tidy(middle + half);
  };
  const bool goes_round = centres.upper[east] - centres.lower[east] > 360 - 1.5 * cells[east];
  if (goes_round) fill(east, 180 * std::round(box.lower[east] / 180) + 180, 360);
  if (box.upper[north] - box.lower[north] >= 180) fill(north, 0, 180);
  if (centres.lower[north] < -90) centres.lower[north] += cells[north];
  if (centres.upper[north] > 90) centres.upper[north] -= cells[north];
  if (centres.lower[north] > centres.upper[north])
    centres.lower[north] = centres.upper[north] = (box.lower[north] + box.upper[north]) / 2;
  return centres;
}

std::vector<Index> fit_steps(Box& bounds, std::span<const double> steps) {
  std::vector<Index> counts;
  for (Index j = 0; j < bounds.dimension(); ++j) {
    const double exact = (bounds.upper[j] - bounds.lower[j]) / steps[j];
    const double whole = std::min<double>(std::floor(exact + edge_tolerance), max_points);
    counts.push_back(1 + static_cast<Index>(whole));
    if (exact - whole > edge_tolerance) bounds.upper[j] = tidy(bounds.lower[j] + whole * steps[j]);
  }
  return counts;
}

}  // namespace barynet
