#pragma once

#include "barynet/parallel/delaunay_weights.hpp"
#include "pricing_rounds.hpp"

namespace barynet {

/// Answers the queries that a finder deferred, and appends them to `piece`. Collective.
void answer_deferred(DistributedSamples& samples, MatrixView queries, SearchRules rules,
                     std::span<Deferred> deferred, const Guard& guarded, SparseWeights& piece);

}  // namespace barynet
