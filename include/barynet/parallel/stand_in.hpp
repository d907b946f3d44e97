#pragma once

#include "barynet/parallel/scales.hpp"

namespace barynet {

/// The leave-one-out RMS error, relative to each target's spread, of a local linear fit at the
/// first `trials` rows; above 32 inputs, of the nearest neighbour.
[[nodiscard]] double stand_in_error(const Subsample& samples, std::span<const double> multipliers,
                                    Index trials = 400);

}  // namespace barynet
