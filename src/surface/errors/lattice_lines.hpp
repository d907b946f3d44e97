#pragma once

#include "stencil_finder.hpp"

namespace barynet {

/// The sizes of two successive differences, scaled to pass white noise unchanged.
struct LineDifferences {
  double lower = 0;
  double higher = 0;
};

/// Sets the weights of the divided difference at these places, scaled likewise.
void set_difference(std::span<const double> places, std::span<double> weights);

/// For each target, the root mean squares of the differences of this order and the next, on the
/// lattice's lines through these samples. They are those of the axis along which the former is
/// largest, and zero if no line is long enough. A target that varies along one axis alone shows its
/// whole roughness here, whereas a stencil may span so few levels that its polynomial passes
/// through them all. Collective.
[[nodiscard]] std::vector<LineDifferences> differences_along_lines(StencilFinder& finder,
                                                                   std::span<const Slot> centres,
                                                                   int order);

}  // namespace barynet
