#pragma once

#include "barynet/parallel/weights_without.hpp"

namespace barynet {

/// Moves each of the piece's rows that is outside the hull from the hull's nearest point to its
/// near face. With `leave_out`, a sample at the query does not count, nor do those that a row
/// ignores. Collective, unless every rank holds all samples.
void use_near_faces(DistributedSamples& samples, bool leave_out, SparseWeights& piece,
                    const IgnoredSamples* ignored = nullptr);

}  // namespace barynet
