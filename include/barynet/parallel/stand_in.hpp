#pragma once

#include "barynet/parallel/scales.hpp"

namespace barynet {

/// A local linear fit, or the nearest neighbour. Above 32 inputs, both are the latter.
enum class StandIn { plane, nearest };

/// The leave-one-out error at each of the first `trials` rows. It is the root mean square over the
/// targets, each relative to its spread.
[[nodiscard]] std::vector<double> stand_in_errors(const Subsample& samples,
                                                  std::span<const double> multipliers,
                                                  Index trials = 400,
                                                  StandIn kind = StandIn::plane);

[[nodiscard]] double root_mean_square(std::span<const double> errors);

}  // namespace barynet
