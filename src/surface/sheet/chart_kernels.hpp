#pragma once

#include <span>

#include "chart.hpp"

namespace barynet {

/// The kernels take columns whose length is a multiple of this.
inline constexpr Index chart_block = 8;

/// Heights over places in a plane.
struct Heights {
  std::span<const double> u, v, height;
};

/// The normal equations of a `Quadric` through the heights, with these weights.
struct HeightSums {
  std::array<std::array<double, 5>, 5> moments;  ///< By the powers of u and v, up to a degree of 4
  std::array<double, 6> right;
};
[[nodiscard]] HeightSums sum_heights(const Heights& heights, const double* weights);

/// Sets how far each height is above the quadric, and returns the weighted sum of their squares.
double find_residuals(const Heights& heights, const Quadric& quadric, const double* weights,
                      double* residuals);

/// Lowers each gap to the squared distance from the place `chosen`. Returns the first of the
/// widest.
[[nodiscard]] Index narrow_gaps(const Heights& places, Index chosen, double* gaps);

}  // namespace barynet
