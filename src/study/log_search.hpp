#pragma once

#include "barynet/network/axis_map.hpp"

namespace barynet {

/// The options for samples that have been through `AxisMap::for_fitting`. No query is in a hole.
[[nodiscard]] ModelOptions for_mapped_samples(ModelOptions options);
/// Undoes that for the options that were chosen there.
[[nodiscard]] ModelOptions with_axes_of(const ModelOptions& axes, ModelOptions chosen);

/// The columns whose logarithms make linear interpolation clearly better at the `queries`, or
/// without any where the samples are. The given options have no `log`. Collective.
[[nodiscard]] std::vector<std::string> choose_logs(const Communicator& communicator,
                                                   const Samples& samples,
                                                   const ModelOptions& given,
                                                   const std::vector<double>& multipliers,
                                                   MatrixView queries);

}  // namespace barynet
