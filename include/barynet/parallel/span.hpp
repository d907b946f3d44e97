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

  /// Files hold a few decimals, so a transect or a plane is seldom flat to the last bit. Within
  /// this share of its extent it counts as flat, or its simplices would be slivers chosen by
  /// rounding.
  static constexpr double flatness = 3e-5;
  /// A few of the points usually show that there is no flat, by passing this many tolerances.
  static constexpr double margin_of_few = 64;
  [[nodiscard]] static Matrix few_of(MatrixView points);

  /// Of all ranks' points, to within the tolerance. Collective.
  [[nodiscard]] static Span of(const Communicator& communicator, MatrixView points,
                               double tolerance);
};

/// If the `mapped` samples lie in a flat, confines the map to it and returns true. Collective.
bool confine_to_span(const Communicator& communicator, MatrixView mapped, const Box& extent,
                     InputMap& map);

}  // namespace barynet
