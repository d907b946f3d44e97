#pragma once

#include <functional>

#include "barynet/basis/sites.hpp"
#include "barynet/parallel/distributed_samples.hpp"

namespace barynet {

/// Takes one piece of a batch's weights, and may alter it. It is called equally often on all ranks,
/// so it may communicate. The piece's guests are dismissed when it returns.
using WeightSink = std::function<void(SparseWeights&)>;

/// Barycentric weights of each query in its Delaunay simplex or, outside the hull, of the hull's
/// nearest point or the query's near face. The queries, in search coordinates, may lie anywhere,
/// but are cheapest on the rank that `route` picks. Collective.
void delaunay_weights(DistributedSamples& samples, MatrixView queries, const WeightSink& sink,
                      SiteRules rules = {});

}  // namespace barynet
