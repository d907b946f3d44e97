#pragma once

#include <cstdint>
#include <vector>

#include "barynet/geometry/kd_tree.hpp"

namespace barynet {

/// Sorts points into the cells that halving their box's longest side again and again gives, which
/// builds several levels of a k-d tree at once. The sort is stable, on any number of threads.
///
/// The points go to the tree's slots from `first`, with their `rows` or, if that is null, their
/// positions. Returns where each cell starts, and then the end. Equal points make a single cell.
[[nodiscard]] std::vector<Slot> sort_into_cells(MatrixView points, const std::uint32_t* rows,
                                                Index leaf_size, KdTree& tree, Slot first);

}  // namespace barynet
