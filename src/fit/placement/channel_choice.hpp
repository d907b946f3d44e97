#pragma once

#include "barynet/core/matrix.hpp"
#include "barynet/parallel/communicator.hpp"

namespace barynet {

/// `count` distinct samples, or all if there are fewer, that cover the samples and their hull.
/// Every rank gets the same, for any row order and rank count. Collective.
[[nodiscard]] Matrix choose_channels(const Communicator& communicator, MatrixView points,
                                     std::span<const double> multipliers, Index count);

}  // namespace barynet
