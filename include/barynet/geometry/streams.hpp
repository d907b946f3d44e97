// Single passes over many rows. In SIMD they keep up with memory, and give the scalar results.
#pragma once

#include <cstdint>
#include <span>

#include "barynet/core/matrix.hpp"

namespace barynet {

[[nodiscard]] bool all_finite(std::span<const double> numbers);

/// Writes the corners of the box around the points.
void stream_bounds(MatrixView points, double* lower, double* upper);

/// Writes each row's `draw_of`.
void stream_draws(MatrixView points, std::uint64_t salt, MatrixView values, double* draws);

/// Keeps squares of differences from vanishing. In a box one unit wide, what it changes is beyond
/// any measurement.
[[nodiscard]] inline double not_tiny(double x) { return x + 0x1p-148 - 0x1p-148; }

/// Writes not_tiny((x − shift) × factor) for each number, repeating the shifts and factors. Returns
/// the sum of the results' squares. `image` may be `numbers`.
double stream_scaled(std::span<const double> numbers, std::span<const double> shifts,
                     const double* factors, double* image);

/// One axis of an endless lattice.
struct LatticeAxis {
  Index column;
  double lower;
  double per_half;  ///< Cells to a unit of half the offset from `lower`, which cannot overflow
  double shift;
  std::uint64_t stride;  ///< Of the cells' names

  /// In cells
  [[nodiscard]] double place(double x) const { return (x / 2 - lower / 2) * per_half + shift; }
};
/// Writes where the cell of each point falls in [0, 1), by its name alone.
void stream_cell_draws(MatrixView points, std::span<const LatticeAxis> axes, std::uint64_t salt,
                       double* draws);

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
