#pragma once

#include <vector>

#include "barynet/core/matrix.hpp"

namespace barynet {

/// The surface g(x) = 0, for a polynomial g of degree two, that some points lie nearest to.
class Quadric {
 public:
  /// Rounding alone stays below this, unless the coordinates are thousands of extents from zero.
  static constexpr double least_roughness = 0x1p-42;
  /// Fewer points fit by chance.
  [[nodiscard]] static Index fewest_points(Index d) { return 2 * d * (d + 3); }

  /// Fits an even selection of the points.
  explicit Quadric(MatrixView points);

  /// About how far the points stray from it, and that as a share of their extent.
  [[nodiscard]] double scatter() const { return scatter_; }
  [[nodiscard]] double roughness() const { return scatter_ / extent_; }
  /// Whether they lie on it to within rounding, and whether it is then curved.
  [[nodiscard]] bool is_exact() const { return roughness() < least_roughness; }
  [[nodiscard]] bool is_exactly_curved() const { return is_exact() && is_bent_; }

  /// Sets the unit normal of g's level set at x, on the side from which that bends away. Returns
  /// about how far x lies on that side of the surface.
  double normal_at(const double* x, double* normal) const;
  /// Turns that normal so that `sample` sinks by this much, and only in a way that the surface's
  /// own normals turn. False if it does not bend away towards the sample.
  bool turn_from(const double* x, const double* sample, double depth, double* normal) const;

 private:
  [[nodiscard]] double half_gradient(const double* x, Index j) const;

  // g = constant + 2 slope·t + t·curvature·t, with t = x − origin
  Index d_;
  std::vector<double> origin_;
  double constant_ = 0;
  std::vector<double> slope_;
  Matrix curvature_;
  double extent_ = 0;
  double scatter_ = infinity;
  bool is_bent_ = false;
};

}  // namespace barynet
