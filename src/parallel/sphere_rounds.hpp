#pragma once

#include "barynet/geometry/tangent_chart.hpp"
#include "barynet/parallel/delaunay_weights.hpp"

namespace barynet {

/// The point from which all ranks project their samples, so that they split ties alike. Collective.
[[nodiscard]] Vector3 shared_pole(const Communicator& communicator, MatrixView held);

/// Appends the answers to the deferred among these queries on a sphere. Collective.
void answer_deferred_on_sphere(DistributedSamples& samples, MatrixView queries, SearchRules rules,
                               std::span<const Deferred> deferred, SparseWeights& piece);

}  // namespace barynet
