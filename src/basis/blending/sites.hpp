#pragma once

#include <vector>

#include "barynet/basis/feet.hpp"
#include "barynet/geometry/box.hpp"
#include "barynet/geometry/sparse_weights.hpp"

namespace barynet {

/// Units in which the samples' box is a cube, so that flatness does not depend on the scales.
struct AxisUnits {
  std::vector<double> stretch;
  double rounding = 0;  ///< Of a stretched coordinate

  [[nodiscard]] static AxisUnits of(const Box& extent, std::span<const double> rounding);
};

struct SiteRules {
  bool leave_out = false;    ///< Each query is a sample, and is answered as if that were absent
  bool extrapolate = false;  ///< Outside the hull, evaluate at the query, not at its foot
};

/// The queries of one piece of Delaunay weights, as the other bases see them.
struct Sites {
  /// `delaunay` must outlive this.
  Sites(MatrixView samples, const SparseWeights& delaunay, SiteRules rules);

  /// Rounds projected places, so that the projection's last bits cannot decide a tie in distance.
  void steady_places(const AxisUnits& units);

  const SparseWeights& delaunay;
  SiteRules rules;
  Matrix places;  ///< Where samples are chosen: the query or, outside the hull, its projection
  Matrix points;  ///< Where their interpolants are evaluated

  /// Whether this site must do without the sample at that point.
  [[nodiscard]] bool excludes(Index site, std::span<const double> sample) const {
    return rules.leave_out && std::ranges::equal(sample, delaunay.points.row(site));
  }
};

}  // namespace barynet
