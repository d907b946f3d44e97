#pragma once

#include "barynet/parallel/scales.hpp"

namespace barynet {

/// What `--scale auto` comes to for an interpolant of this degree. It is `choose_scales`, unless
/// the samples lie on a lattice or on lines whose spacing is too uneven for patches. Collective.
[[nodiscard]] ScaleChoice automatic_scale(const Communicator& communicator, MatrixView points,
                                          MatrixView values, const Box& box, int degree);

}  // namespace barynet
