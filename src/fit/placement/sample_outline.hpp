#pragma once

#include "barynet/geometry/input_map.hpp"
#include "sample_grid.hpp"

namespace barynet {

/// Above this, the hull has more vertices than there are channels to spare.
inline constexpr Index most_outlined_inputs = 4;

/// The samples that channels need at the edge of the data, the same on every rank.
struct Outline {
  Matrix hull;  ///< Includes every vertex of the hull, unless the search was cut short
  /// Samples close to the hull's faces, a cell apart. Without them, long thin simplices line it.
  Matrix rim;
};

/// Stops looking for the hull's vertices once it has `limit`. Collective.
[[nodiscard]] Outline find_outline(const Communicator& communicator, MatrixView points,
                                   const SampleGrid& grid, const Box& box,
                                   std::span<const double> multipliers, Index limit);

}  // namespace barynet
