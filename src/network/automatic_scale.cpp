#include "barynet/network/automatic_scale.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "barynet/core/digits.hpp"
#include "barynet/geometry/box.hpp"

namespace barynet {
namespace {

/// Above this, a few levels for each input are a designed experiment rather than a mesh.
constexpr Index most_lattice_inputs = 4;
/// Up to this ratio of spacings, a patch's nearest samples reach enough lines for any degree.
constexpr double tolerable_stretch = 6;
/// A higher ratio comes down to this. At 1, uneven gaps along lines would raise the error.
constexpr double best_stretch = 3;
constexpr double fewest_levels = 3.5;

/// How many values an input takes among `total` points, from how often two of these share one.
double count_levels(MatrixView points, Index input, double side, double total) {
  std::vector<double> x(points.rows());
  for (Index i = 0; i < points.rows(); ++i) x[i] = points(i, input);
  std::ranges::sort(x);
  double pairs = 0;
  for (Index i = 1, first = 0; i < size_of(x); ++i) {
    if (x[i] - x[first] > 1e-7 * side) first = i;
    pairs += static_cast<double>(i - first);
  }
  const auto count = static_cast<double>(x.size());
  return total / (1 + (total - 1) * pairs / (count * (count - 1) / 2));
}

/// The scaled step along each input, if the points lie on a lattice or densely along lines that
/// follow an input. It is 0 for an input that is constant, and for all if there is no such pattern.
std::vector<double> lattice_steps(MatrixView points, double total,
                                  std::span<const double> multipliers) {
  const Index d = points.columns();
  const Box box = Box::around(points);
  std::vector<double> levels(d);
  for (Index j = 0; j < d; ++j)
    levels[j] = count_levels(points, j, box.upper[j] - box.lower[j], total);
  const double nodes = std::reduce(levels.begin(), levels.end(), 1.0, std::multiplies());
  const bool lines = nodes > 3 * total;
  const Index along = std::ranges::max_element(levels) - levels.begin();
  if (lines) levels[along] *= total / nodes;

  std::vector<double> steps(d, 0);
  for (Index j = 0; j < d; ++j) {
    if (box.upper[j] == box.lower[j]) continue;
    steps[j] = (box.upper[j] - box.lower[j]) * multipliers[j] / (levels[j] - 1);
    if (levels[j] < fewest_levels || !std::isnormal(steps[j])) return std::vector<double>(d, 0);
  }
  // Scattered points whose coordinates were rounded lie on lines too, but far apart along them.
  const auto is_finer = [&](double step) { return step > 0 && step < steps[along]; };
  return lines && std::ranges::any_of(steps, is_finer) ? std::vector<double>(d, 0) : steps;
}

}  // namespace

ScaleChoice automatic_scale(const Communicator& communicator, MatrixView points, MatrixView values,
                            const Box& box, int degree) {
  ScaleChoice choice = choose_scales(communicator, points, values, box);
  if (degree == 1 || points.columns() > most_lattice_inputs) return choice;
  const Matrix few =
      shared_subsample(communicator, points, {nullptr, points.rows(), 0}, 4096).points;
  const auto total = static_cast<double>(communicator.sum(points.rows()));
  if (few.rows() < 2) return choice;
  const std::vector<double> steps = lattice_steps(few, total, choice.multipliers);
  const double widest = std::ranges::max(steps);
  double finest = widest;
  for (const double step : steps) finest = step > 0 ? std::min(finest, step) : finest;
  if (widest <= tolerable_stretch * finest) return choice;
  for (Index j = 0; j < size_of(steps); ++j) {
    if (steps[j] <= best_stretch * finest) continue;
    choice.multipliers[j] =
        rounded_to_digits(choice.multipliers[j] * (best_stretch * finest / steps[j]), 3);
  }
  choice.reason =
      fmt::format("{}, which evens out a spacing {:.0f} times wider one way than another",
                  fmt::join(choice.multipliers, ","), widest / finest);
  return choice;
}

}  // namespace barynet
