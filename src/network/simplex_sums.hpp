#pragma once

#include "least_squares.hpp"

namespace barynet {

/// Whether simplices hold so many of a rank's examples that `sum_by_simplex` pays.
[[nodiscard]] bool has_crowded_simplices(MatrixView channels, Index examples_per_rank,
                                         const ModelOptions& options);

/// The same loss as `weigh_rows` gives, in fewer rows: all the examples in a simplex are reduced to
/// the d + 1 rows of their triangular factor. Memory then does not grow with the examples.
/// Collective.
[[nodiscard]] LeastSquares sum_by_simplex(const Placing& placing, const ScaledExamples& examples);

}  // namespace barynet
