#pragma once

#include <string_view>

#include "barynet/geometry/streams.hpp"
#include "barynet/network/training.hpp"
#include "barynet/parallel/communicator.hpp"

namespace barynet {

/// Refuses a view that is not whole rows of numbers. The message calls it `what`.
void check_view(MatrixView view, std::string_view what);

/// A copy of the caller's rows, once `check_view` has passed them on every rank. Collective.
[[nodiscard]] Samples checked_samples(const Ranks& communicator, MatrixView points,
                                      MatrixView values);

/// Refuses what `train` could not have made. Collective.
void check_trained(const Communicator& communicator, const Trained& trained);

}  // namespace barynet
