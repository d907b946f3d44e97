#pragma once

#include "least_squares.hpp"

namespace barynet {

/// Whether rows of Φ are just barycentric coordinates, in up to three dimensions.
[[nodiscard]] bool has_small_simplices(Index dimension, const ModelOptions& options);

/// The normal equations for such rows, summed simplex by simplex. Collective.
[[nodiscard]] LeastSquares sum_by_simplex(const Placing& placing, const ScaledExamples& examples);

}  // namespace barynet
