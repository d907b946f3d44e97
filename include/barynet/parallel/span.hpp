#pragma once

#include "barynet/geometry/input_map.hpp"
#include "barynet/parallel/communicator.hpp"

namespace barynet {

/// The flat that some points lie in. It grows by the point farthest from it, which no order of the
/// points can change.
struct Span {
  Matrix corners;        ///< Those points, which make a large simplex
  Matrix axes;           ///< Orthonormal rows, one fewer
  double thickness = 0;  ///< The farthest that any point lies from the flat, unless it fills space

  /// Of all ranks' points, to within the tolerance. Collective.
  [[nodiscard]] static Span of(const Communicator& communicator, MatrixView points,
                               double tolerance);
};

/// If the `mapped` samples lie in a flat, confines the map to it and returns true. Collective.
bool confine_to_span(const Communicator& communicator, MatrixView mapped, const Box& extent,
                     InputMap& map);

}  // namespace barynet
