#include "holes.hpp"

#include <cmath>

#include "barynet/basis/lattice.hpp"

namespace barynet {
namespace {

/// Samples still form a grid if they lack up to half of its nodes.
constexpr Index most_nodes_per_row = 2;
/// Distances this close are equal, so that rounding puts no query on a hole's edge into it.
constexpr double edge_tolerance = 1e-9;

/// The straight distance between the ends of an arc, in km.
double chord_of(double arc) {
  return 2 * sphere_radius * std::sin(std::min(arc / sphere_radius, std::numbers::pi) / 2);
}

}  // namespace

bool is_grid(const Communicator& communicator, MatrixView points, const ModelOptions& options) {
  return options.columns.is_grid ||
         Lattice::of(communicator, points, most_nodes_per_row * communicator.sum(points.rows()));
}

Matrix empty_nodes(const Samples& samples, Index target) {
  Matrix nodes(0, samples.points.columns());
  for (Index i = 0; i < samples.points.rows(); ++i) {
    if (std::isnan(samples.values(i, target))) nodes.append(samples.points.row(i));
  }
  return nodes;
}

bool leaves_holes(const ModelOptions& options) {
  if (options.holes != Holes::automatic) return options.holes == Holes::nan;
  return options.reach > 0 || options.columns.is_grid;
}

// A network of degree 0 whose values are its points gives the nearest point, across ranks.
HoleFinder::Nearest::Nearest(const Communicator& communicator, MatrixView points, AxisMap map,
                             std::vector<double> multipliers)
    : map_(std::move(map)), multipliers_(std::move(multipliers)) {
  TargetGroup group{std::vector<Index>(multipliers_.size()),
                    {map_.points(Matrix(points)), {}},
                    {0, points.rows(), {}}};
  group = map_.images(std::move(group), 0.5);
  group.samples.values = group.samples.points;
  ModelOptions options;
  options.basis = Basis::delaunay;
  options.degree = 0;
  options.scale = {Scale::Rule::given, multipliers_};
  network_.emplace(communicator, std::move(group), options, Forecast{}, Reporter::silent());
}

std::vector<double> HoleFinder::Nearest::distances(MatrixView queries, bool leave_out) const {
  const Matrix places = map_.points(Matrix(queries));
  const Matrix nearest = network_->predict(places, {.status = false}, leave_out).values;
  std::vector<double> distances(places.rows(), 0);
  for (Index i = 0; i < places.rows(); ++i) {
    // The wider type keeps squares in range.
    long double squares = 0;
    for (Index j = 0; j < places.columns(); ++j) {
      const long double offset = (places(i, j) - nearest(i, j)) * multipliers_[j];
      squares += offset * offset;
    }
    distances[i] = static_cast<double>(std::sqrt(squares));
  }
  return distances;
}

HoleFinder::HoleFinder(const Communicator& communicator, const TargetGroup& group,
                       const AxisMap& map, const ModelOptions& options)
    : reach_(map.sphere() ? chord_of(options.reach) : options.reach) {
  const MatrixView points = group.samples.points;
  if (reach_ > 0) {
    in_user_units_.emplace(
        communicator, points, map.for_distances(),
        std::vector<double>(points.columns() + Index{map.sphere().has_value()}, 1));
  }
  const Matrix& nodes = group.empty_nodes;
  if (!communicator.any(nodes.rows() > 0)) return;
  samples_.emplace(communicator, points, map, options.scale.multipliers);
  empty_nodes_.emplace(communicator, MatrixView(nodes.data(), nodes.rows(), points.columns()), map,
                       options.scale.multipliers);
}

std::vector<Index> HoleFinder::find(MatrixView queries, bool leave_out) const {
  std::vector<bool> in_hole(queries.rows());
  if (in_user_units_) {
    for (Index i = 0; const double distance : in_user_units_->distances(queries, leave_out))
      in_hole[i++] = distance > reach_ * (1 + edge_tolerance);
  }
  // A sample that is left out is still the nearest node to itself, and has a value.
  if (samples_ && empty_nodes_) {
    const std::vector<double> to_sample = samples_->distances(queries, false);
    const std::vector<double> to_empty = empty_nodes_->distances(queries, false);
    for (Index i = 0; i < queries.rows(); ++i) {
      if (to_sample[i] > to_empty[i] * (1 + edge_tolerance)) in_hole[i] = true;
    }
  }
  std::vector<Index> rows;
  for (Index i = 0; i < queries.rows(); ++i) {
    if (in_hole[i]) rows.push_back(i);
  }
  return rows;
}

}  // namespace barynet
