#pragma once

#include "barynet/geometry/unsolved.hpp"
#include "barynet/parallel/distributed_samples.hpp"

namespace barynet {

/// Runs a stretch of local work, and shares its failure. Collective.
using Guard = std::function<void(const std::function<void()>&)>;

/// Finishes searches whose probes reach other ranks. In each round those ranks return the samples
/// that refute an answer, and the search goes on with them as guests. Collective.
void settle_across_ranks(DistributedSamples& samples, std::span<Search* const> searches,
                         const Guard& guarded);

/// What the user is told of a search that could not finish. The query is in search coordinates.
[[nodiscard]] Error unsolved_failure(const DistributedSamples& samples, const Unsolved& error,
                                     std::span<const double> query);

}  // namespace barynet
