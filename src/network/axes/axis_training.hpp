#pragma once

#include "barynet/network/axis_map.hpp"
#include "barynet/network/training.hpp"

// What `train` does for logarithms, periods, angles and holes.
namespace barynet {

/// Refuses the options that need a channel at each sample.
void check_axes_of_fewer_channels(const ModelOptions& options);

/// Multipliers for mapped samples with periodic inputs, under the rules `automatic` and `standard`.
/// They do not depend on where a period starts. Collective.
[[nodiscard]] std::vector<double> periodic_scales(const Communicator& communicator,
                                                  MatrixView points, const AxisMap& map,
                                                  Scale::Rule rule);

/// `fit_channels` on the mapped groups. The channels and their gains come back in the user's units.
/// Collective.
void fit_mapped_channels(const Communicator& communicator, MatrixView channels, const AxisMap& map,
                         Reporter& reporter, Checkpoint* checkpoint, Trained& trained);

}  // namespace barynet
