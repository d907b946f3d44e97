#pragma once

#include "barynet/basis/sites.hpp"
#include "barynet/parallel/delaunay_weights.hpp"

namespace barynet {

// The bases built from nearest simplices; docs/method.md defines them. Each takes what
// `delaunay_weights` takes, and gets from it each query's status and projection. The pieces vary
// in width. All are collective.

void nearest_basis(DistributedSamples& samples, MatrixView queries, const WeightSink& sink,
                   SiteRules rules = {});
void patch_basis(DistributedSamples& samples, MatrixView queries, const WeightSink& sink,
                 SiteRules rules = {});
void cover_basis(DistributedSamples& samples, MatrixView queries, const WeightSink& sink,
                 SiteRules rules = {});

}  // namespace barynet
