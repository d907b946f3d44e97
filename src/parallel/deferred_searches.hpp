#pragma once

#include "pricing_rounds.hpp"

namespace barynet {

/// Answers the queries that a finder deferred, and appends them to `piece`. Collective.
void answer_deferred(DistributedSamples& samples, MatrixView queries, bool leave_out,
                     std::span<Deferred> deferred, const Guard& guarded, SparseWeights& piece);

}  // namespace barynet
