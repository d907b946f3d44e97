// Single passes over many rows. In SIMD they keep up with memory, and give the scalar results.
#pragma once

#include <cstdint>
#include <span>

#include "barynet/core/matrix.hpp"

namespace barynet {

[[nodiscard]] bool all_finite(std::span<const double> numbers);

/// Writes the corners of the box around the points.
void stream_bounds(MatrixView points, double* lower, double* upper);

/// Writes each row's `draw_of`, with no salt.
void stream_draws(MatrixView points, MatrixView values, double* draws);

/// Keeps squares of differences from vanishing. In a box one unit wide, what it changes is beyond
/// any measurement.
[[nodiscard]] inline double not_tiny(double x) { return x + 0x1p-148 - 0x1p-148; }

/// Writes not_tiny((x − shift) × factor) for each number, repeating the shifts and factors. Returns
/// the sum of the results' squares. `image` may be `numbers`.
double stream_scaled(std::span<const double> numbers, std::span<const double> shifts,
                     const double* factors, double* image);

/// One axis of a grid of under 2¹⁶ cells.
struct CellAxis {
  Index column;
  double start;
  double cells_per_unit;
  int cells;
};
/// Writes the number of each point's cell. The last axis counts fastest.
void stream_cells(MatrixView points, std::span<const CellAxis> axes, std::uint16_t* numbers);

}  // namespace barynet
