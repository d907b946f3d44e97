// Whether some samples are on a sphere, and which longitudes they cover.

#include <fmt/format.h>

#include <cmath>

#include "axis_names.hpp"
#include "barynet/basis/input_layer.hpp"
#include "barynet/network/argument_checks.hpp"
#include "barynet/network/axis_map.hpp"
#include "barynet/parallel/decomposition.hpp"

namespace barynet {
namespace {

/// Larger numbers under the name of a longitude are taken for something else.
constexpr double largest_likely_longitude = 1e4;
/// Gaps between longitudes are found in bins, so narrower ones than a bin go unseen.
constexpr Index bins_per_degree = 2;
/// Samples do not go all the way round if their widest gap is this many times the next.
constexpr double telling_gap = 4;
/// Samples that go round beyond this latitude are mapped up to the pole. Others are a band.
constexpr double high_latitude = 45;

/// The one input that its units, or else one of these names, point to. Otherwise −1.
Index only_input(const ColumnFacts& columns, const std::string& by_units,
                 std::initializer_list<std::string_view> names) {
  const auto matches = [&](const std::string& input) {
    if (!by_units.empty()) return input == by_units;
    return std::ranges::any_of(names, [&](auto name) { return is_same_in_any_case(input, name); });
  };
  if (std::ranges::count_if(columns.inputs, matches) != 1) return -1;
  return std::ranges::find_if(columns.inputs, matches) - columns.inputs.begin();
}

/// Why such inputs stay planar, if they do.
std::string_view objection(const ModelOptions& options, const Box& box, const SphereAxes& axes) {
  const auto largest = [&](Index j) { return std::max(-box.lower[j], box.upper[j]); };
  if (!SphereAxes::is_latitude(largest(axes.latitude())) ||
      largest(axes.longitude()) > largest_likely_longitude) {
    return "their values cannot be degrees";
  }
  if (options.scale.rule != Scale::Rule::automatic) return "`scale` is given";
  if (!traits_of(options.basis).works_on_sphere()) return "this basis has no other form";
  const ColumnFacts& columns = options.columns;
  const AxisMap map(options, box.dimension(), std::max<Index>(1, size_of(columns.targets)));
  for (const Index j : {axes.longitude(), axes.latitude()}) {
    if (map.logged_inputs()[j] || map.periods()[j] > 0) return "`log` or `periodic` names one";
  }
  return {};
}

Sphere settled_sphere(const ModelOptions& options, const Box& box, Reporter& reporter) {
  if (options.sphere.rule != Sphere::Rule::automatic) return options.sphere;
  const ColumnFacts columns = named_columns(options, box.dimension(), 1);
  const Index longitude = only_input(columns, columns.east, {"lon", "long", "longitude"});
  const Index latitude = only_input(columns, columns.north, {"lat", "latitude"});
  if (longitude < 0 || latitude < 0) return {Sphere::Rule::none};
  Sphere sphere{Sphere::Rule::given, columns.inputs[longitude], columns.inputs[latitude]};
  const std::string_view reason = objection(options, box, {longitude, latitude});
  reporter.note(fmt::format(
      "sphere: '{}' and '{}' {}{}", sphere.longitude, sphere.latitude,
      reason.empty() ? "are degrees on a sphere, unless `sphere` is none" : "stay planar, as ",
      reason));
  return reason.empty() ? sphere : Sphere{Sphere::Rule::none};
}

/// The widest range of longitudes that holds no sample, by the samples at its ends.
struct Gap {
  double west = 0;
  double width = 0;
  double next_width = 1.0 / bins_per_degree;
};

/// Collective.
Gap widest_gap(const Communicator& communicator, MatrixView points, Index column) {
  constexpr Index bins = 360 * bins_per_degree;
  std::vector<double> lowest(bins, infinity);
  std::vector<double> highest(bins, -infinity);
  for (Index i = 0; i < points.rows(); ++i) {
    double degrees = points(i, column);
    if (degrees < 0 && degrees >= -360) degrees += 360;
    if (degrees < 0 || degrees >= 360) degrees = std::remainder(degrees - 180, 360) + 180;
    const Index bin = std::min(static_cast<Index>(degrees * bins_per_degree), bins - 1);
    lowest[bin] = std::min(lowest[bin], degrees);
    highest[bin] = std::max(highest[bin], degrees);
  }
  communicator.min_each(lowest);
  communicator.max_each(highest);
  Gap gap;
  double previous = std::ranges::max(highest) - 360;
  for (Index bin = 0; bin < bins; ++bin) {
    if (lowest[bin] == infinity) continue;
    const double width = lowest[bin] - previous;
    gap.next_width = std::max(gap.next_width, std::min(width, gap.width));
    if (width > gap.width) gap = {previous, width, gap.next_width};
    previous = highest[bin];
  }
  return gap;
}

/// Collective.
void fit_box(const Communicator& communicator, MatrixView points, const SphereAxes& axes,
             Box& box) {
  double& west = box.lower[axes.longitude()];
  double& east = box.upper[axes.longitude()];
  const Gap gap = widest_gap(communicator, points, axes.longitude());
  if (gap.width < 180 && gap.width <= telling_gap * gap.next_width) {
    west = west < 0 ? -180 : 0;
    east = west + 360;
    if (box.lower[axes.latitude()] < -high_latitude) box.lower[axes.latitude()] = -90;
    if (box.upper[axes.latitude()] > high_latitude) box.upper[axes.latitude()] = 90;
  } else if (east - west > 360 - gap.width + 1e-9) {
    // The samples straddle their own seam, or mix two.
    west = std::remainder(gap.west + gap.width, 360);
    east = west + (360 - gap.width);
  }
}

}  // namespace

Territory territory_of(const Communicator& communicator, MatrixView points,
                       const ModelOptions& options, Reporter& reporter) {
  Matrix complete;
  if (!all_finite(points.flat())) {
    complete = Matrix(0, points.columns());
    for (Index i = 0; i < points.rows(); ++i) {
      if (all_finite(points.row(i))) complete.append(points.row(i));
    }
    points = complete;
  }
  if (!communicator.any(points.rows() > 0))
    throw bad_input("every sample has a missing coordinate");
  Territory territory{{}, global_box(communicator, points)};
  ModelOptions settled = options;
  settled.sphere = territory.sphere = settled_sphere(options, territory.box, reporter);
  if (!is_on_sphere(settled)) return territory;
  const AxisMap map(settled, territory.box.dimension(),
                    std::max<Index>(1, size_of(options.columns.targets)));
  if (const auto& axes = map.sphere()) fit_box(communicator, points, *axes, territory.box);
  return territory;
}

}  // namespace barynet
