#pragma once

#include "fit_progress.hpp"
#include "least_squares.hpp"

namespace barynet {

/// Fits the channels that the examples touch, for every target. It starts from the group's values
/// in `progress` and leaves the result there. Collective.
void fit_targets(const Communicator& communicator, LeastSquares problem,
                 std::span<const TargetScale> scales, FitProgress& progress, Index group,
                 Reporter& reporter);

}  // namespace barynet
