#pragma once

#include "barynet/geometry/sparse_weights.hpp"

namespace barynet {

/// A simplex as its cache stores it: weights 1 to d are inverse · (query − origin).
struct SimplexView {
  const double* origin;
  const double* inverse;
  const Slot* vertices;
  double error;
};

/// Answers rows from `row` on while every weight exceeds the error, and returns the row at which it
/// stopped. It may stop early, and may write to any row before `last`.
using RunWeigher = Index (*)(const SimplexView& simplex, SparseWeights& found, Index row,
                             Index last);

/// The SIMD kernel for this processor, or null in a dimension that has none.
[[nodiscard]] RunWeigher run_weigher(Index dimension);

}  // namespace barynet
