#pragma once

#include "barynet/network/training.hpp"

namespace barynet {

/// Gives each group the `calibration` that its intervals need, however long that takes.
/// Collective.
void calibrate(const Ranks& communicator, Trained& trained);

}  // namespace barynet
