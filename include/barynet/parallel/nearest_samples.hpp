#pragma once

#include "barynet/parallel/distributed_samples.hpp"

namespace barynet {

/// The `count` nearest samples to each query, or all if there are fewer, among every rank's. Those
/// that this rank does not hold become guests, which invalidates views of `index().points()`, so
/// `queries` must not be one. Collective, with the same count everywhere.
[[nodiscard]] Neighbours nearest_samples(DistributedSamples& samples, MatrixView queries,
                                         Index count);

/// The neighbour of each `Cone` among every rank's samples, or `no_neighbour`. It too may be a
/// guest. Collective.
[[nodiscard]] std::vector<Slot> cone_neighbours(DistributedSamples& samples, MatrixView cones);

}  // namespace barynet
