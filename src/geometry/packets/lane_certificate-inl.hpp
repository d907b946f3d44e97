// Compiled once for each SIMD target, hence the toggling guard.
#if defined(BARYNET_LANE_CERTIFICATE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef BARYNET_LANE_CERTIFICATE_INL
#undef BARYNET_LANE_CERTIFICATE_INL
#else
#define BARYNET_LANE_CERTIFICATE_INL
#endif

#include "lane_walk-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace barynet::HWY_NAMESPACE {

/// The weights and circumball of each lane's simplex, from the samples' own coordinates in double
/// precision, with bounds on their errors.
template <int D>
struct LaneSimplex {
  using Tag = hn::CappedTag<double, most_lanes>;
  using V = hn::Vec<Tag>;
  static constexpr Tag tag{};

  V origin[D];
  V edges[D][D];
  V inverse[D][D];  ///< A rough one on entry to `refine_inverse`
  V weights[D + 1];
  V centre[D];        ///< From the origin
  V centre_error[D];  ///< At offset t the power errs by at most Σ centre_error·|t|

  /// Gauss–Jordan elimination, which needs no pivoting from so good a start.
  HWY_INLINE void refine_inverse() {
    for (int k = 0; k < D; ++k) {
      const V reciprocal = hn::Set(tag, 1) / lane_dot<D>(inverse[k], edges[k]);
      for (int j = 0; j < D; ++j) inverse[k][j] = inverse[k][j] * reciprocal;
      for (int i = 0; i < D; ++i) {
        if (i == k) continue;
        const V share = lane_dot<D>(inverse[i], edges[k]);
        for (int j = 0; j < D; ++j)
          inverse[i][j] = hn::NegMulAdd(share, inverse[k][j], inverse[i][j]);
      }
    }
  }

  /// Returns the lanes whose weights are accurate and not negative.
  HWY_INLINE hn::Mask<Tag> weigh(const V* query) {
    V offset[D];
    for (int j = 0; j < D; ++j) offset[j] = query[j] - origin[j];
    weights[0] = hn::Set(tag, 1);
    for (int k = 0; k < D; ++k) {
      weights[k + 1] = lane_dot<D>(inverse[k], offset);
      weights[0] = weights[0] - weights[k + 1];
    }
    // The weights err by the inverse times their residual, which itself rounds at the edges' size.
    V error = hn::Zero(tag);
    for (int j = 0; j < D; ++j) {
      V residual = offset[j];
      V steepness = hn::Zero(tag);
      V extent = hn::Zero(tag);
      for (int k = 0; k < D; ++k) {
        residual = hn::NegMulAdd(weights[k + 1], edges[k][j], residual);
        steepness = steepness + hn::Abs(inverse[k][j]);
        extent = hn::Max(extent, hn::Abs(edges[k][j]));
      }
      error = hn::MulAdd(steepness, hn::MulAdd(hn::Set(tag, 0x1p-52), extent, hn::Abs(residual)),
                         error);
    }
    V lowest = weights[0];
    for (int k = 1; k <= D; ++k) lowest = hn::Min(lowest, weights[k]);
    const auto sound = hn::And(error < hn::Set(tag, weight_tolerance), lowest >= hn::Neg(error));
    if (!hn::AllTrue(tag, lowest > error)) snap(error);
    return sound;
  }

  HWY_INLINE void circumscribe(const double* tilt) {
    V heights[D];
    for (int j = 0; j < D; ++j) centre[j] = centre_error[j] = hn::Zero(tag);
    for (int k = 0; k < D; ++k) {
      V tilted = hn::Zero(tag);
      for (int j = 0; j < D; ++j) tilted = hn::MulAdd(hn::Set(tag, tilt[j]), edges[k][j], tilted);
      heights[k] =
          hn::NegMulAdd(tilted, tilted, lane_dot<D>(edges[k], edges[k])) * hn::Set(tag, 0.5);
      for (int j = 0; j < D; ++j) centre[j] = hn::MulAdd(heights[k], inverse[k][j], centre[j]);
    }
    // Likewise for the centre. A power has twice its error, and 2.5 allows for an inexact inverse.
    // A residual rounds at most D + 2 ≤ 8 times at its terms' magnitude, and so does 2c·t in a
    // power.
    for (int k = 0; k < D; ++k) {
      V magnitude = heights[k];
      for (int j = 0; j < D; ++j) magnitude = magnitude + hn::Abs(centre[j] * edges[k][j]);
      const V residual = hn::Abs(heights[k] - lane_dot<D>(centre, edges[k]));
      const V error = hn::MulAdd(hn::Set(tag, 0x1p-50), magnitude, hn::Set(tag, 2.5) * residual);
      for (int j = 0; j < D; ++j) {
        centre_error[j] = hn::MulAdd(error, hn::Abs(inverse[k][j]), centre_error[j]);
      }
    }
    for (int j = 0; j < D; ++j) {
      centre_error[j] = hn::MulAdd(hn::Set(tag, 0x1p-49), hn::Abs(centre[j]), centre_error[j]);
    }
  }

  /// Added to the squared radius, this covers the tilt and the centre's error: on the ball
  /// |t| ≤ 2(r + error), so the tilt takes at most 4|w|²r², and the error 2 · error · (r + error).
  HWY_INLINE V slack() const {
    const V squared = lane_dot<D>(centre, centre);
    V error = centre_error[0];
    for (int j = 1; j < D; ++j) error = error + centre_error[j];
    return hn::MulAdd(squared, hn::Set(tag, 5 * tilt_squared_norm),
                      hn::Set(tag, 4) * error * (hn::Sqrt(squared) + error));
  }

  /// How far from the box [lower, upper] the ball reaches among the samples, who lie in `extent`.
  /// Infinite if it leaves `known`.
  HWY_INLINE V reach(const double* lower, const double* upper, const Box& extent,
                     const Box& known) const {
    V squared = lane_dot<D>(centre, centre) + slack();
    V squared_gap = hn::Zero(tag);
    V depth = hn::Set(tag, infinity);
    V room = depth;
    for (int j = 0; j < D; ++j) {
      const V middle = hn::Min(hn::Max(centre[j], hn::Set(tag, extent.lower[j]) - origin[j]),
                               hn::Set(tag, extent.upper[j]) - origin[j]);
      squared = hn::NegMulAdd(middle - centre[j], middle - centre[j], squared);
      const V inset = hn::Min(middle - (hn::Set(tag, lower[j]) - origin[j]),
                              hn::Set(tag, upper[j]) - origin[j] - middle);
      const V gap = hn::Min(inset, hn::Zero(tag));
      squared_gap = hn::MulAdd(gap, gap, squared_gap);
      depth = hn::Min(depth, inset - gap);
      room = hn::Min(room, hn::Min(middle - (hn::Set(tag, known.lower[j]) - origin[j]),
                                   hn::Set(tag, known.upper[j]) - origin[j] - middle));
    }
    const V radius = hn::Sqrt(squared);
    return hn::IfThenElse(radius < room, radius + hn::Sqrt(squared_gap) - depth,
                          hn::Set(tag, infinity));
  }

  /// The lanes whose ball the sample at x may be in or on.
  HWY_INLINE hn::Mask<Tag> touches(const double* x, const double* tilt) const {
    V power = hn::Zero(tag);
    V tilted = hn::Zero(tag);
    for (int j = 0; j < D; ++j) {
      const V t = hn::Set(tag, x[j]) - origin[j];
      power = hn::MulAdd(t, hn::MulSub(t, hn::Set(tag, 1 - 0x1p-50), centre[j] + centre[j]), power);
      power = hn::NegMulAdd(hn::Abs(t), centre_error[j], power);
      tilted = hn::MulAdd(t, hn::Set(tag, tilt[j]), tilted);
    }
    return power <= tilted * tilted;
  }

  /// The lanes whose ball has their point strictly inside, whatever the rounding and the tilt.
  HWY_INLINE hn::Mask<Tag> surely_holds(const V* x) const {
    V power = hn::Zero(tag);
    for (int j = 0; j < D; ++j) {
      const V t = x[j] - origin[j];
      power = hn::MulAdd(t, hn::MulSub(t, hn::Set(tag, 1 + 0x1p-50), centre[j] + centre[j]), power);
      power = hn::MulAdd(hn::Abs(t), centre_error[j], power);
    }
    return power < hn::Zero(tag);
  }

 private:
  /// Weights within their error of zero become zero, so that samples are reproduced exactly.
  HWY_INLINE void snap(V error) {
    V total = hn::Zero(tag);
    for (V& weight : weights) {
      weight = hn::IfThenElseZero(weight > error, weight);
      total = total + weight;
    }
    for (V& weight : weights) weight = weight / total;
  }
};

}  // namespace barynet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
