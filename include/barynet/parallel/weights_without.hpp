#pragma once

#include "barynet/parallel/delaunay_weights.hpp"

namespace barynet {

/// For each of some queries, the samples that it is to be answered without.
using IgnoredSamples = Route::Lists<Slot>;

/// As `nearest_samples`, but each query's list lacks the samples that it ignores. Over `count`
/// samples must be left. Collective over the samples' peers.
[[nodiscard]] Neighbours nearest_without(DistributedSamples& samples, MatrixView queries,
                                         const IgnoredSamples& ignored, Index count);

/// Gives each row of the piece the Delaunay weights and status that it would have if the samples
/// that it ignores were absent. Its old vertices are the first guess. At least 2(d + 2) samples
/// must be left. Collective over the samples' peers.
void weigh_without(DistributedSamples& samples, const IgnoredSamples& ignored, SearchRules rules,
                   SparseWeights& piece);

}  // namespace barynet
