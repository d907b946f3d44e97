#pragma once

#include "barynet/basis/input_layer.hpp"
#include "barynet/surface/gaps.hpp"

namespace barynet {

/// What each target lacks. Collective.
[[nodiscard]] std::vector<TargetGaps> survey_gaps(const ModelOptions& options,
                                                  const DistributedSamples& samples,
                                                  const InputLayer& layer, MatrixView gains);

}  // namespace barynet
