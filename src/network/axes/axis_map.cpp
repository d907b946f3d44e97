// From the user's samples and queries to a network's.

#include "barynet/network/axis_map.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numbers>

#include "barynet/core/threads.hpp"
#include "barynet/surface/trials.hpp"

namespace barynet {
namespace {

template <class Change>
void change_column(Matrix& matrix, Index column, const Change& change) {
  parallel_ranges(matrix.rows(), streaming_grain, [&](Index first, Index last) {
    for (Index i = first; i < last; ++i) matrix(i, column) = change(matrix(i, column));
  });
}

double logarithm(double x) { return x > 0 ? std::log(x) : missing; }

/// Takes numbers to the range from 0 up to, but not including, the period. Those that are whole
/// periods apart must come out equal, though 360.1 is rounded more coarsely than 0.1.
class Wrap {
 public:
  explicit Wrap(double period)
      : period_(period), per_decimal_(std::pow(10, 10 - std::ceil(std::log10(period)))) {}

  double operator()(double x) const {
    double rest = std::fmod(x, period_);
    if (rest < 0) rest += period_;
    // That is the rounding of a number to which the period was added. A typed one gets its
    // decimals.
    rest = (rest + period_) - period_;
    const double typed = std::round(rest * per_decimal_) / per_decimal_;
    const double rounding = 0x1p-51 * std::max(std::abs(x), period_);
    if (std::abs(typed - rest) <= rounding) rest = typed;
    return period_ - rest <= rounding || rest == 0 ? 0 : rest;
  }

 private:
  double period_;
  double per_decimal_;
};

Matrix undo_logs(Matrix matrix, const std::vector<bool>& logged) {
  for (Index j = 0; j < size_of(logged); ++j) {
    if (logged[j]) change_column(matrix, j, [](double x) { return std::exp(x); });
  }
  return matrix;
}

[[noreturn]] void refuse(std::string_view need, std::string_view name, double number,
                         std::string_view noun, Index row) {
  throw bad_input(fmt::format("{}, but '{}' is {} in {} {}", need, name, number, noun, row + 1));
}

constexpr std::string_view need_of_log = "`log` needs numbers above 0";

}  // namespace

inline void AxisMap::check_point(std::span<const double> point, std::string_view noun,
                                 Index number) const {
  for (Index j = 0; j < size_of(point); ++j) {
    if (point[j] <= 0 && inputs_[j].kind == Kind::log)
      refuse(need_of_log, inputs_[j].name, point[j], noun, number);
  }
  if (!sphere_) return;
  if (const Index j = sphere_->latitude(); !SphereAxes::is_latitude(point[j]))
    refuse("`sphere` needs latitudes from -90 to 90", inputs_[j].name, point[j], noun, number);
  if (const Index j = sphere_->longitude(); !SphereAxes::is_longitude(point[j]))
    refuse("`sphere` needs longitudes in degrees", inputs_[j].name, point[j], noun, number);
}

void AxisMap::check_samples(const TargetGroup& all) const {
  const bool logs_targets = any(targets_, Kind::log);
  if (!any(inputs_, Kind::log) && !logs_targets && !sphere_) return;
  // Row by row, so that the first fault is the same on any number of ranks.
  for (Index i = 0; i < all.samples.points.rows(); ++i) {
    const Index row = all.rows.listed.empty() ? all.rows.first + i : all.rows.listed[i];
    check_point(all.samples.points.row(i), "sample", row);
    for (Index j = 0; j < size_of(targets_) && logs_targets; ++j) {
      if (all.samples.values(i, j) <= 0 && targets_[j].kind == Kind::log)
        refuse(need_of_log, targets_[j].name, all.samples.values(i, j), "sample", row);
    }
  }
}

void AxisMap::check_points(MatrixView points, std::string_view noun, Index first,
                           Index stride) const {
  if (!any(inputs_, Kind::log) && !sphere_) return;
  for (Index i = 0; i < points.rows(); ++i) check_point(points.row(i), noun, first + i * stride);
}

void AxisMap::check_extras(Extras extras) const {
  for (const Axis& axis : targets_) {
    if (!extras.weights || axis.kind == Kind::plain) continue;
    throw bad_input(fmt::format(
        "under `{}`, '{}' is no weighted sum of its samples, so there are no weights to give",
        axis.kind == Kind::log ? "log" : "angles", axis.name));
  }
}

Matrix AxisMap::points(Matrix points) const {
  if (points.rows() == 0) points = Matrix(0, size_of(inputs_));
  for (Index j = 0; j < size_of(inputs_); ++j) {
    if (inputs_[j].kind == Kind::log) change_column(points, j, logarithm);
    if (inputs_[j].period > 0) change_column(points, j, Wrap(inputs_[j].period));
  }
  if (sphere_ && in_space_) return sphere_->in_space(points);
  if (sphere_ && inputs_[sphere_->longitude()].period == 0) sphere_->unwrap(points);
  return points;
}

Matrix AxisMap::values(Matrix values) const {
  const Index c = size_of(targets_);
  for (Index j = 0; j < c; ++j) {
    if (targets_[j].kind == Kind::log) change_column(values, j, logarithm);
  }
  if (!has_angles()) return values;
  const std::vector<Index> sines = sine_columns();
  Matrix wider(values.rows(), std::ranges::max(sines) + 1);
  for (Index i = 0; i < values.rows(); ++i) {
    std::ranges::copy(values.row(i), wider.row(i).begin());
    for (Index j = 0; j < c; ++j) {
      if (sines[j] < 0) continue;
      // The remainder is exact, so 350° and −10° have the same sine to the last bit.
      const double radians = std::remainder(values(i, j), 360) * (std::numbers::pi / 180);
      wider(i, j) = std::cos(radians);
      wider(i, sines[j]) = std::sin(radians);
    }
  }
  return wider;
}

TargetGroup AxisMap::group(TargetGroup group, double margin) const {
  group.samples.points = points(std::move(group.samples.points));
  group.samples.values = values(std::move(group.samples.values));
  for (const Index sine : sine_columns()) {
    if (sine >= 0) group.targets.push_back(-1);
  }
  return images(std::move(group), margin);
}

// Along a periodic input, a Delaunay simplex lies within half a period of its ball's centre, or
// else some vertex's image would be in the ball. So a margin of one period holds every simplex.
TargetGroup AxisMap::images(TargetGroup group, double widest_margin) const {
  group = images_across_poles(std::move(group));
  for (Index j = 0; j < size_of(inputs_); ++j) {
    const double period = inputs_[j].period;
    if (period == 0) continue;
    const double margin = std::min(widest_margin, inputs_[j].margin);
    const Index column = sphere_ && in_space_ ? sphere_->column_in_space(j) : j;
    std::vector<Index> rows;
    std::vector<double> places;
    for (const double shift : {0.0, -period, period}) {
      for (Index i = 0; i < group.samples.points.rows(); ++i) {
        const double x = group.samples.points(i, column);
        if (shift < 0 ? x < (1 - margin) * period : shift > 0 && x >= margin * period) continue;
        rows.push_back(i);
        places.push_back(x + shift);
      }
    }
    group = with_rows(std::move(group), rows);
    for (Index i = 0; i < size_of(rows); ++i) group.samples.points(i, column) = places[i];
  }
  return group;
}

TargetGroup AxisMap::with_rows(TargetGroup group, const std::vector<Index>& rows) {
  const Buffer<Index> numbers = group.rows.all();
  group.samples = select_samples(group.samples, rows);
  group.rows.listed.clear();
  for (const Index row : rows) group.rows.listed.push_back(numbers[row]);
  group.rows.count = size_of(rows);
  return group;
}

Samples AxisMap::for_fitting(const Communicator& communicator, Samples samples) const {
  samples.points = points(std::move(samples.points));
  samples.values = values(std::move(samples.values));
  if (!has_angles()) return samples;
  const Matrix both = std::move(samples.values);
  std::vector<double> lowest(both.columns(), infinity);
  std::vector<double> highest(both.columns(), -infinity);
  for (Index i = 0; i < both.rows(); ++i) {
    for (Index j = 0; j < both.columns(); ++j) {
      lowest[j] = std::fmin(lowest[j], both(i, j));
      highest[j] = std::fmax(highest[j], both(i, j));
    }
  }
  communicator.min_each(lowest);
  communicator.max_each(highest);
  const auto range = [&](Index j) { return highest[j] - lowest[j]; };
  samples.values = Matrix(both.rows(), size_of(targets_));
  for (Index j = 0; const Index sine : sine_columns()) {
    const Index taken = sine >= 0 && range(sine) > range(j) ? sine : j;
    for (Index i = 0; i < both.rows(); ++i) samples.values(i, j) = both(i, taken);
    ++j;
  }
  return samples;
}

Matrix AxisMap::user_points(Matrix points) const {
  return undo_logs(std::move(points), logged_inputs());
}

Matrix AxisMap::user_values(Matrix values) const {
  return undo_logs(std::move(values), logged_targets());
}

}  // namespace barynet
