#pragma once

#include "barynet/geometry/sparse_weights.hpp"

namespace barynet {

/// The *feet* of some queries: the points that their Delaunay weights give back. Inside the hull
/// those are the queries. A row without weights keeps its query.
[[nodiscard]] Matrix feet_of(const SparseWeights& piece, MatrixView samples);

}  // namespace barynet
