#pragma once

#include "barynet/parallel/weights_without.hpp"

namespace barynet {

/// Moves each of the piece's rows that is outside the hull from the hull's nearest point to its
/// near face. With `leave_out`, a sample at the query does not count, nor do those that a row
/// ignores. The rows from `first_lone_row` on seldom share a face, and are not tried in groups.
/// Collective, unless every rank holds all samples.
void use_near_faces(DistributedSamples& samples, bool leave_out, SparseWeights& piece,
                    const IgnoredSamples* ignored = nullptr, Index first_lone_row = max_slots);

}  // namespace barynet
