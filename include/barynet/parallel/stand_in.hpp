#pragma once

#include "barynet/parallel/scales.hpp"

namespace barynet {

/// The leave-one-out error of a local linear fit at each of the first `trials` rows; above 32
/// inputs, of the nearest neighbour. It is the root mean square over the targets, each relative to
/// its spread.
[[nodiscard]] std::vector<double> stand_in_errors(const Subsample& samples,
                                                  std::span<const double> multipliers,
                                                  Index trials = 400);

[[nodiscard]] double root_mean_square(std::span<const double> errors);

}  // namespace barynet
