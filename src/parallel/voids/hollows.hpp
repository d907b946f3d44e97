#pragma once

#include "barynet/parallel/decomposition.hpp"

namespace barynet {

/// If most samples lie on a surface or a curve in space, about how many of the queries lie well off
/// it. Else zero. Their simplices span the hollows, and so join samples of any ranks. Collective.
[[nodiscard]] Index count_in_hollows(const Communicator& communicator, MatrixView samples,
                                     const Forecast& forecast);

}  // namespace barynet
