#pragma once

#include "barynet/parallel/distributed_samples.hpp"

namespace barynet {

/// The `count` nearest samples to each query, or all if there are fewer, among every rank's. Those
/// that this rank does not hold become guests, which invalidates views of `index().points()`, so
/// `queries` must not be one. Collective, with the same count everywhere.
[[nodiscard]] Neighbours nearest_samples(DistributedSamples& samples, MatrixView queries,
                                         Index count);

}  // namespace barynet
