#include "barynet/basis/sites.hpp"

#include <cmath>

namespace barynet {

AxisUnits AxisUnits::of(const Box& extent, std::span<const double> rounding) {
  AxisUnits units;
  for (Index j = 0; j < extent.dimension(); ++j) {
    const double side = extent.upper[j] - extent.lower[j];
    // A power of two keeps lattices exact.
    const double stretch = std::isnormal(side) ? std::ldexp(1.0, -std::ilogb(side)) : 1;
    units.stretch.push_back(stretch);
    units.rounding = std::max(units.rounding, rounding[j] * stretch);
  }
  return units;
}

Matrix feet_of(const SparseWeights& piece, MatrixView samples) {
  Matrix feet = piece.points;
  for (Index row = 0; (row = next_not_inside(piece.status, row)) < piece.rows(); ++row) {
    const auto slots = piece.slots_of(row);
    const auto weights = piece.weights_of(row);
    const auto heaviest = std::ranges::max_element(weights);
    if (*heaviest == 0) continue;
    const auto base = samples.row(slots[heaviest - weights.begin()]);
    const auto foot = feet.row(row);
    std::ranges::fill(foot, 0);
    for (Index k = 0; k < piece.width; ++k) {
      if (weights[k] == 0) continue;
      for (Index j = 0; j < size_of(foot); ++j)
        foot[j] += weights[k] * (samples(slots[k], j) - base[j]);
    }
    for (Index j = 0; j < size_of(foot); ++j) foot[j] += base[j];
  }
  return feet;
}

Sites::Sites(MatrixView samples, const SparseWeights& delaunay, SiteRules rules)
    : delaunay(delaunay),
      rules(rules),
      places(feet_of(delaunay, samples)),
      points(rules.extrapolate ? delaunay.points : places) {}

void Sites::steady_places(const AxisUnits& units) {
  constexpr double steps = 0x1p36;
  for (Index site = 0; site < delaunay.rows(); ++site) {
    if (delaunay.status[site] == Status::inside) continue;
    if (std::ranges::max(delaunay.weights_of(site)) == 1) continue;
    for (Index j = 0; j < places.columns(); ++j) {
      const double per_unit = steps * units.stretch[j];
      places(site, j) = std::nearbyint(places(site, j) * per_unit) / per_unit;
    }
  }
}

}  // namespace barynet
