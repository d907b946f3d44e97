#include "sites.hpp"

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
