#pragma once

#include <algorithm>

#include "barynet/core/buffer.hpp"

namespace barynet {

/// The least-squares fit takes a neighbour's scatter to grow with its squared distance, from this
/// at the centre to 1 at the stencil's edge.
inline constexpr double centre_scatter = 0.3;
/// Trust is gone once the leverage passes its allowance by this many times the allowance.
inline constexpr double doubt_span = 3;
/// The slope at the centre adds the leverage that it has this many radii away.
inline constexpr double slope_step = 0.1;
/// The Brownian part of the spline's variogram, beside a cubic part of 1.
inline constexpr double brownian_share = 0.3;
/// Rounds the cone that the Brownian part has at each knot, in stencil radii.
inline constexpr double blunting = 0.03;
/// Large enough to keep the spline's covariance positive definite, up to 30 dimensions.
inline constexpr double plane_variance = 16;
/// Keeps the spline from overshooting between samples that almost coincide.
inline constexpr double nugget = 2e-3;

/// What the mean squared residual beyond the spline's knots adds to the squared roughness. Without
/// it, a wide patch that is smooth only near its centre carries the coast of a ship's survey far
/// inland.
inline constexpr double outer_share = 0.5;

/// How many of the nearest neighbours the spline passes through.
[[nodiscard]] inline Index spline_knots(Index dimension, Index neighbours) {
  return std::min<Index>(neighbours, 8 * dimension);
}

}  // namespace barynet
