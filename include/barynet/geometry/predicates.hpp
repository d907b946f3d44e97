#pragma once

#include <array>
#include <cmath>

namespace barynet {

// Exact signs for points of the plane. Double precision settles nearly all of them. Fourth powers
// of the coordinates and of their last bits must stay in range, as `InputMap` sees to.

namespace detail {
[[nodiscard]] int exact_orientation(const double* a, const double* b, const double* c);
}

/// Positive if a, b, c turn counter-clockwise, and zero if they are on one line.
[[nodiscard]] inline double orientation(const double* a, const double* b, const double* c) {
  const double left = (a[0] - c[0]) * (b[1] - c[1]);
  const double right = (a[1] - c[1]) * (b[0] - c[0]);
  // Each product carries three roundings. If their signs differ, nothing cancels.
  if (std::abs(left - right) > 0x1p-51 * std::abs(left + right)) [[likely]]
    return left - right;
  return detail::exact_orientation(a, b, c);
}

/// (a − b) × (c − d), as if found in twice the precision and then rounded.
[[nodiscard]] double precise_cross(const double* a, const double* b, const double* c,
                                   const double* d);

/// The test for an empty circle, in the slightly sheared metric of `tie_breaking_tilt`.
class InCircle {
 public:
  InCircle();

  /// Whether p is strictly inside the circle through the counter-clockwise a, b, c.
  [[nodiscard]] bool operator()(const double* a, const double* b, const double* c,
                                const double* p) const {
    const double ax = a[0] - p[0], ay = a[1] - p[1];
    const double bx = b[0] - p[0], by = b[1] - p[1];
    const double cx = c[0] - p[0], cy = c[1] - p[1];
    const double aa = ax * ax + ay * ay, bb = bx * bx + by * by, cc = cx * cx + cy * cy;
    const double untilted =
        aa * (bx * cy - by * cx) + bb * (cx * ay - cy * ax) + cc * (ax * by - ay * bx);
    // The three terms' sizes sum to under aa·bb + bb·cc + cc·aa, and the tilt takes under 2⁻³⁰.
    if (std::abs(untilted) > 0x1p-29 * (aa * (bb + cc) + bb * cc)) [[likely]]
      return untilted > 0;
    return near_tie(a, b, c, p);
  }

 private:
  [[nodiscard]] bool near_tie(const double* a, const double* b, const double* c,
                              const double* p) const;

  std::array<double, 2> tilt_;
};

}  // namespace barynet
