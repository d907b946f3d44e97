#pragma once

#include "barynet/core/samples.hpp"
#include "barynet/parallel/communicator.hpp"

namespace barynet {

/// By how much, on average over the rows, each target's value differs from the mean of the other
/// rows at the same point. A row without repeats counts as 0, so a few wild ones do no harm.
/// Collective.
[[nodiscard]] std::vector<double> noise_at_repeats(const Communicator& communicator,
                                                   const Samples& rows);

}  // namespace barynet
