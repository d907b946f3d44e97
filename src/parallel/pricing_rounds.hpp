#pragma once

#include "barynet/parallel/distributed_samples.hpp"

namespace barynet {

/// Finishes searches whose probes reach other ranks. In each round those ranks return the samples
/// that refute an answer, and the search goes on with them as guests. `guarded` runs each stretch
/// of local work, and is collective, as is this.
void settle_across_ranks(DistributedSamples& samples, std::span<Search> searches,
                         const std::function<void(const std::function<void()>&)>& guarded);

}  // namespace barynet
