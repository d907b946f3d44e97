#pragma once

#include <span>

#include "barynet/geometry/kd_tree.hpp"

namespace barynet {

/// The coefficients of a polynomial of this degree, the constant aside. It may be vast.
[[nodiscard]] double patch_terms(Index dimension, int degree);

/// Samples around a centre, and the queries that use each such stencil.
struct Stencils {
  Index width = 0;
  Buffer<Slot> slots;  ///< The centre, then its neighbours from nearest to farthest
  Buffer<Index> starts = Buffer<Index>(1, 0);  ///< Of each stencil's run of uses
  /// Empty, or a lower triangular d × d matrix for each stencil. Distances are those of its
  /// products with offsets.
  Matrix metrics;

  [[nodiscard]] Index count() const { return size_of(starts) - 1; }
  [[nodiscard]] std::span<const Slot> of(Index stencil) const {
    return std::span(slots).subspan(stencil * width, width);
  }
};

/// A patch passes through its centre's value. It is a weighted least-squares polynomial, plus a
/// spline through what that leaves at the nearest neighbours. It is linear in the values.
struct PatchRequest {
  int degree = 2;
  /// The polynomial's variance at a query, over the scatter of the farthest neighbour's value, up
  /// to which it is trusted in full.
  double leverage = 1;
  MatrixView points;  ///< By slot
  MatrixView values;  ///< By slot
  const Stencils& stencils;
  MatrixView queries;  ///< By use
  bool gradients = false;
  bool weights = false;
  /// Whether `magnification` is wanted wherever some target's roughness exceeds this.
  double least_roughness = infinity;
  /// If not empty, it takes the place of the stencils' slots as the rows of `points`.
  std::span<const Slot> point_rows{};
  /// Without them, the residuals are the polynomials' own, which take half as long.
  bool splines = true;
};

/// A row for each use.
struct PatchResults {
  /// 1 where the stencil determines the polynomial well. It falls smoothly to 0 where the fit would
  /// magnify the values' roughness, and the other results are then of no use.
  Buffer<double> trust;
  Matrix rises;  ///< Each target's patch, less its value at the centre
  Matrix trust_gradients;
  Matrix gradients;              ///< Target by target
  Matrix weights;                ///< Of the stencil's values in the patch
  Buffer<double> magnification;  ///< Of independent noise in the values, or 0 if not wanted
  Matrix magnification_gradients;

  // These have a row for each stencil.
  Buffer<double> radii;  ///< The root mean square of the neighbours' distances, in no metric
  Matrix ranges;         ///< Of each target's values
  Matrix residuals;      ///< The scale of the rough surface that each target's polynomial leaves
  Matrix roughness;      ///< The residual over the range
};

/// Fits each stencil's patch and evaluates it at its uses.
void evaluate_patches(const PatchRequest& request, PatchResults& results);

/// The same for 3-D points on a sphere about the origin. Each patch is fitted in its centre's
/// `TangentChart`, which any metric refers to.
void evaluate_patches_on_sphere(const PatchRequest& request, PatchResults& results);

/// Sets `places` to those of some points of such a sphere in the chart of the first.
void place_in_chart(MatrixView points, std::span<const Slot> slots, double* places);

}  // namespace barynet
