#pragma once

#include <span>

#include "barynet/core/options.hpp"
#include "barynet/parallel/communicator.hpp"

namespace barynet {

// A channel with coefficient a multiplies its input by 1 + a/N in each of N layers. What is kept
// is its gain g = (1 + a/N)^N, which holds small values at any N, and carries the target's sign.

/// The coefficient of a channel with this gain.
[[nodiscard]] double coefficient_of(double gain, Index layers);

/// Replaces each target T by the gain of a = ln |T|. Refuses too few layers. Collective.
void asymptotic_gains(const Communicator& communicator, std::span<double> targets, Index layers);

/// Replaces each gain by that of the first `time` × N layers.
void read_at_time(std::span<double> gains, double time);

/// Whether the options make each gain its target.
[[nodiscard]] inline bool gains_are_targets(const ModelOptions& options) {
  return options.coefficients == Coefficients::trained && options.time == 1;
}

/// Targets to gains, by the options' rule and time. Collective.
void targets_to_gains(const Communicator& communicator, std::span<double> targets,
                      const ModelOptions& options);

}  // namespace barynet
