#pragma once

#include "barynet/geometry/input_map.hpp"

namespace barynet {

/// Appends to `chosen` the candidate farthest from it, again and again, until it has `count` rows
/// or no candidate is new. Both are in the user's units, and `map` sets the distances.
void add_farthest_points(const InputMap& map, MatrixView candidates, Index count, Matrix& chosen);

}  // namespace barynet
