#pragma once

#include "barynet/geometry/input_map.hpp"
#include "barynet/parallel/communicator.hpp"

namespace barynet {

/// If the mapped samples lie on a tilted flat, to within far less than their spacing, confines the
/// map to it and returns true. The search is right either way, but a tree cannot prune across a
/// flat. Collective.
bool confine_to_span(const Communicator& communicator, MatrixView mapped, const Box& extent,
                     InputMap& map);

}  // namespace barynet
