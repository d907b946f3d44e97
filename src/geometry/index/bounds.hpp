#pragma once

#include <algorithm>
#include <array>

#include "barynet/core/matrix.hpp"
#include "barynet/geometry/dimension.hpp"

namespace barynet {

/// Writes the corners of the box around `count` points.
template <int D>
void find_bounds(const double* points, Index count, Dimension<D> dimension, double* lower,
                 double* upper) {
  const auto sweep = [&](double* low, double* high) {
    std::fill_n(low, Index{dimension}, infinity);
    std::fill_n(high, Index{dimension}, -infinity);
    for (Index i = 0; i < count; ++i) {
      for (Index j = 0; j < dimension; ++j) {
        low[j] = std::min(low[j], points[i * dimension + j]);
        high[j] = std::max(high[j], points[i * dimension + j]);
      }
    }
  };
  if constexpr (D == any_dimension) {
    sweep(lower, upper);
  } else {
    // Local corners stay in registers.
    std::array<double, D> low;
    std::array<double, D> high;
    sweep(low.data(), high.data());
    std::copy(low.begin(), low.end(), lower);
    std::copy(high.begin(), high.end(), upper);
  }
}

}  // namespace barynet
