#pragma once

#include <array>
#include <vector>

#include "barynet/geometry/sparse_weights.hpp"

namespace barynet {

/// One target's gains, and where its linear interpolant and error bound go, by query.
struct LinearField {
  const double* gains;
  std::array<double, 3> units;  ///< The user's length of a step along each axis
  double* values;
  double* bounds;
};

/// A finished triangulation, in the plane or in space, that answers dense queries a vector at a
/// time. It is quickest where each query is near the one before.
class SweptMesh {
 public:
  using Rows = std::vector<std::uint32_t>;

  /// What a simplex is fit for. From 0 up, its weights err by at most that many roundings.
  enum Grade : std::int32_t {
    thin = -1,         ///< Its weights need more precision, or it has a vertex with a near twin
    flat = -2,         ///< To within rounding, so that beside the hull the search would ignore it
    uncertified = -3,  ///< Its ball may hold a sample that the mesh lacks
    first_ghost = -4   ///< In the plane, less the place of its edge along the hull
  };

  virtual ~SweptMesh() = default;

  /// Sums the weights of the rows [first, last) at once: on a fine grid, storing them costs more
  /// than finding them. Lists in ascending order the rows that it leaves, which include every query
  /// outside the hull.
  virtual void interpolate(MatrixView queries, Index first, Index last, const LinearField& field,
                           Rows& left) const = 0;
};

}  // namespace barynet
