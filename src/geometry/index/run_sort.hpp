#pragma once

#include "barynet/geometry/kd_tree.hpp"

namespace barynet {

/// Like `sort_spatially`, for points in 2-D or 3-D that mostly follow their neighbours, as a grid's
/// or a track's do. It moves them in short runs, which is several times quicker. `squared_step` is
/// the usual one from a point to the next.
[[nodiscard]] KdTree sort_in_runs(MatrixView points, double squared_step, Index leaf_size);

}  // namespace barynet
