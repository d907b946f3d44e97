// From a network's results back to the user's units.

#include <cmath>
#include <numbers>

#include "barynet/core/threads.hpp"
#include "barynet/network/axis_map.hpp"

namespace barynet {
namespace {

constexpr double degrees_per_radian = 180 / std::numbers::pi;
/// Weights are good to about this, so a shorter mean of unit vectors points nowhere, and a
/// direction this many radians short of a full turn is 0.
constexpr double weight_rounding = 1e-12;

/// One query's results for one of the network's columns. Those not asked for are empty.
struct Entry {
  std::span<double> value;
  std::span<double> gradient;
  std::span<double> interval;
};

void undo_log(const Entry& entry) {
  const double value = entry.value[0] = std::exp(entry.value[0]);
  for (double& slope : entry.gradient) slope *= value;
  // The interval is longer above the value than below, and its half-width must cover both sides.
  for (double& width : entry.interval) width = value * std::expm1(width);
}

/// Leaves the direction in the cosine's place.
void join_angle(const Entry& cosine, const Entry& sine) {
  const double x = cosine.value[0];
  const double y = sine.value[0];
  double length = std::hypot(x, y);
  if (length < weight_rounding) length = missing;
  const double radians = std::atan2(y / length, x / length);
  cosine.value[0] = radians < -weight_rounding ? 360 + radians * degrees_per_radian
                    : radians <= 0             ? 0
                                               : radians * degrees_per_radian;
  for (Index k = 0; k < size_of(cosine.gradient); ++k) {
    cosine.gradient[k] =
        degrees_per_radian * (x * sine.gradient[k] - y * cosine.gradient[k]) / (length * length);
  }
  for (double& width : cosine.interval) {
    // Half the angle that a disc of likely vectors fills, as seen from the origin.
    const double ratio = std::hypot(width, sine.interval[0]) / length;
    width = ratio >= 1 ? 180 : degrees_per_radian * std::asin(ratio);
  }
}

/// Keeps the first `kept` of each row's `all` blocks.
void keep_first(Matrix& matrix, Index kept, Index all) {
  if (matrix.columns() == 0 || kept == all) return;
  Matrix narrower(matrix.rows(), matrix.columns() / all * kept);
  for (Index i = 0; i < matrix.rows(); ++i)
    std::copy_n(matrix.row(i).begin(), narrower.columns(), narrower.row(i).begin());
  matrix = std::move(narrower);
}

}  // namespace

void AxisMap::restore_targets(Prediction& results) const {
  const Index all = results.values.columns();
  const std::vector<Index> sines = sine_columns();
  const auto entry = [&](Index i, Index column) {
    const auto block = [&](Matrix& matrix) {
      const Index width = matrix.columns() / all;
      return matrix.row(i).subspan(column * width, width);
    };
    return Entry{block(results.values), block(results.gradients), block(results.interval)};
  };
  parallel_ranges(results.values.rows(), streaming_grain, [&](Index first, Index last) {
    for (Index i = first; i < last; ++i) {
      for (Index j = 0; j < size_of(targets_); ++j) {
        if (targets_[j].kind == Kind::log) undo_log(entry(i, j));
        if (sines[j] >= 0) join_angle(entry(i, j), entry(i, sines[j]));
      }
    }
  });
  for (Matrix* part : {&results.values, &results.gradients, &results.interval})
    keep_first(*part, size_of(targets_), all);
}

void AxisMap::restore(MatrixView queries, Prediction& results) const {
  if (maps_targets()) restore_targets(results);
  if (sphere_ && in_space_) sphere_->to_degrees(queries, results.gradients);
  const Index d = size_of(inputs_);
  for (Index j = 0; j < d; ++j) {
    if (inputs_[j].kind != Kind::log) continue;
    for (Index i = 0; i < results.gradients.rows(); ++i) {
      for (Index k = j; k < results.gradients.columns(); k += d)
        results.gradients(i, k) /= queries(i, j);
    }
  }
  // The bound is for a surface that is linear in the user's units.
  if (maps_targets() || any(inputs_, Kind::log)) std::ranges::fill(results.bound, missing);
  // Degrees of longitude are no longer than those of latitude, so the bound still holds.
  if (sphere_ && !in_space_) {
    for (double& bound : results.bound) bound *= km_per_degree * km_per_degree;
  }
}

double AxisMap::beside(Index target, double predicted, double truth) const {
  const bool is_angle = target < size_of(targets_) && targets_[target].kind == Kind::angle;
  return is_angle ? truth + std::remainder(predicted - truth, 360) : predicted;
}

}  // namespace barynet
