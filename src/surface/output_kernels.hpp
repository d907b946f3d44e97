#pragma once

#include <span>

#include "barynet/geometry/sparse_weights.hpp"

namespace barynet {

// SIMD forms of the output layer, for one target and simplices in up to three dimensions. Each
// returns how many of the piece's first rows it has done, which may be none.

Index sum_simplices(const SparseWeights& piece, const double* gains, double* values);

/// `units` holds the user's length of a step along each axis.
Index bound_simplices(const SparseWeights& piece, const double* points, const double* units,
                      double* bounds);

}  // namespace barynet
