// Whether a network takes a sphere's points in space, or as degrees that wrap.

#include <cmath>

#include "barynet/basis/input_layer.hpp"
#include "barynet/basis/lattice.hpp"
#include "barynet/network/axis_map.hpp"
#include "barynet/parallel/span.hpp"

namespace barynet {
namespace {

/// So few samples are a grid only if they fill it: any four fill a quarter of one.
constexpr Index few_samples = 32;
/// In periods. A grid's simplices only bridge its masks, so it needs few images.
constexpr double grid_margin = 0.25;
/// The most nodes that a grid's polynomial takes from each side of a cell.
constexpr Index nodes_beside = 3;
/// In degrees: a few roundings of a float, which may part a column from its copy a turn away.
constexpr double float_rounding = 1e-4;
/// Beyond this latitude, simplices in degrees are too unlike the sphere's to fill a grid's gaps.
constexpr double polar_latitude = 70;

/// Whether the points, and the origin if asked, lie in a flat, as `confine_to_span` would judge.
/// Collective.
bool is_flat(const Communicator& communicator, Matrix points, bool with_origin, double tolerance) {
  if (with_origin) points.append(std::vector<double>(points.columns(), 0));
  return Span::of(communicator, points, tolerance).axes.rows() < points.columns();
}

/// Along a great circle or a straight line in degrees, rounding alone would shape the triangles.
/// Collective.
bool is_transect(const Communicator& communicator, MatrixView points, const SphereAxes& axes) {
  const Box box = global_box(communicator, points);
  const double degrees =
      Span::flatness * std::max(box.upper[0] - box.lower[0], box.upper[1] - box.lower[1]);
  const auto lies_within = [&](MatrixView some, double widths) {
    return is_flat(communicator, Matrix(some), false, widths * degrees) ||
           is_flat(communicator, axes.in_space(some), true, widths * degrees * km_per_degree);
  };
  return lies_within(Span::few_of(points), Span::margin_of_few) && lies_within(points, 1);
}

/// The most nodes that the samples' lattice may have, to count as a grid. Near a pole they must
/// fill it, unlike a reduced grid's, unless the missing nodes are `marked` as such. Collective.
Index most_grid_nodes(const Communicator& communicator, MatrixView points, const SphereAxes& axes,
                      bool marked) {
  double highest = 0;
  for (Index i = 0; i < points.rows() && !marked; ++i)
    highest = std::max(highest, std::abs(points(i, axes.latitude())));
  const Index rows = communicator.sum(points.rows());
  const bool must_fill = communicator.max(highest) > polar_latitude || rows <= few_samples;
  return must_fill ? rows : most_nodes_per_sample * rows;
}

/// The place of the first meridian that is not clearly west of a longitude, round the seam.
Index meridian_at(std::span<const double> meridians, double longitude) {
  return (std::ranges::lower_bound(meridians, longitude - float_rounding) - meridians.begin()) %
         size_of(meridians);
}

/// The first of the rows that mirror a grid across the pole at this latitude, if it stops within a
/// step of that pole.
std::optional<double> mirrored_from(std::vector<double> levels, double pole) {
  if (pole > 0) std::ranges::reverse(levels);
  if (size_of(levels) < 2) return std::nullopt;
  const double gap = (pole - levels[0]) * (pole / 90);
  const double step = std::abs(levels[1] - levels[0]);
  if (gap < step / 100 || gap > 1.01 * step) return std::nullopt;
  return levels[std::min(nodes_beside, size_of(levels)) - 1];
}

bool has_opposite_meridians(std::span<const double> levels) {
  const Index half = size_of(levels) / 2;
  for (Index k = 0; k < half; ++k) {
    if (std::abs(levels[k + half] - levels[k] - 180) > float_rounding) return false;
  }
  return size_of(levels) == 2 * half;
}

}  // namespace

AxisMap AxisMap::within(const Box& box) const {
  AxisMap map = *this;
  if (map.sphere_) map.sphere_->set_box(box);
  return map;
}

AxisMap AxisMap::for_network(const Communicator& communicator, MatrixView samples,
                             ModelOptions& options) const {
  if (!sphere_) return *this;
  const BasisTraits& traits = traits_of(options.basis);
  AxisMap in_degrees = *this;
  Axis& longitude = in_degrees.inputs_[sphere_->longitude()];
  if (sphere_->goes_round() && options.channels == 0)
    longitude = {longitude.name, Kind::periodic, 360};
  const Sphere sphere = std::exchange(options.sphere, {Sphere::Rule::none});
  if (options.channels > 0 || !traits.works_on_sphere()) return in_degrees;

  AxisMap in_space = *this;
  in_space.in_space_ = true;
  if (traits.estimator != nullptr && sphere_->is_region()) in_space.sphere_->face_the_box();
  const bool may_be_grid = options.basis == Basis::automatic || options.basis == Basis::grid;
  if (traits.estimator == nullptr && options.degree > 0) {
    const Matrix degrees = points(Matrix(samples));
    if (may_be_grid && in_degrees.adopt_grid(communicator, degrees, options.columns.is_grid))
      return in_degrees;
    if (options.basis == Basis::grid) return in_degrees;
    if (size_of(inputs_) == 2 && is_transect(communicator, degrees, *sphere_)) return in_degrees;
  }
  if (size_of(inputs_) > 2) return in_degrees;
  options.sphere = sphere;
  options.scale = {Scale::Rule::given, {1, 1, 1}};
  if (may_be_grid) options.basis = Basis::delaunay;
  return in_space;
}

AxisMap AxisMap::for_network(const Communicator& communicator, const TargetGroup& group,
                             ModelOptions& options) const {
  if (communicator.any(group.empty_nodes.rows() > 0)) options.columns.is_grid = true;
  return for_network(communicator, group.samples.points, options);
}

bool AxisMap::adopt_grid(const Communicator& communicator, MatrixView degrees, bool marked) {
  if (!sphere_) return false;
  auto lattice =
      Lattice::of(communicator, degrees, most_grid_nodes(communicator, degrees, *sphere_, marked));
  if (!lattice || !sphere_->goes_round()) return lattice.has_value();
  Matrix levels(size_of(lattice->levels[sphere_->longitude()]), size_of(inputs_), 1);
  for (Index k = 0; const double level : lattice->levels[sphere_->longitude()])
    levels(k++, sphere_->longitude()) = level;
  levels = points(std::move(levels));
  std::vector<double>& meridians = poles_.meridians;
  for (Index k = 0; k < levels.rows(); ++k) meridians.push_back(levels(k, sphere_->longitude()));
  std::ranges::sort(meridians);
  const auto are_one = [](double west, double east) { return east - west <= float_rounding; };
  meridians.erase(std::unique(meridians.begin(), meridians.end(), are_one), meridians.end());
  if (are_one(meridians.back(), meridians.front() + 360)) meridians.pop_back();
  inputs_[sphere_->longitude()].margin =
      std::clamp((nodes_beside + 1.0) / static_cast<double>(meridians.size()), grid_margin, 1.0);
  if (!has_opposite_meridians(meridians)) return true;
  const std::vector<double>& parallels = lattice->levels[sphere_->latitude()];
  poles_.south = mirrored_from(parallels, -90).value_or(-infinity);
  poles_.north = mirrored_from(parallels, 90).value_or(infinity);
  return true;
}

// Beyond a pole, a meridian goes on as the opposite one.
TargetGroup AxisMap::images_across_poles(TargetGroup group) const {
  const std::vector<double>& meridians = poles_.meridians;
  if (!sphere_ || meridians.empty()) return group;
  for (Index i = 0; i < group.samples.points.rows(); ++i) {
    double& longitude = group.samples.points(i, sphere_->longitude());
    const double meridian = meridians[meridian_at(meridians, longitude)];
    const double gap = std::abs(longitude - meridian);
    if (std::min(gap, 360 - gap) <= float_rounding) longitude = meridian;
  }
  if (poles_.south == -infinity && poles_.north == infinity) return group;
  std::vector<Index> rows(group.samples.points.rows());
  std::iota(rows.begin(), rows.end(), 0);
  Matrix places = group.samples.points;
  for (Index i = 0; i < group.samples.points.rows(); ++i) {
    const auto point = group.samples.points.row(i);
    for (const double pole : {-90, 90}) {
      const double latitude = point[sphere_->latitude()];
      if (pole < 0 ? latitude > poles_.south : latitude < poles_.north) continue;
      const Index k = meridian_at(meridians, point[sphere_->longitude()]);
      rows.push_back(i);
      places.append(point);
      const auto image = places.row(places.rows() - 1);
      image[sphere_->longitude()] = meridians[(k + size_of(meridians) / 2) % size_of(meridians)];
      image[sphere_->latitude()] = 2 * pole - latitude;
    }
  }
  group = with_rows(std::move(group), rows);
  group.samples.points = std::move(places);
  return group;
}

}  // namespace barynet
