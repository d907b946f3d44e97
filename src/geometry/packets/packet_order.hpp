#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "packet_kernel.hpp"

namespace barynet {

/// The lower and upper corners of the box around these rows.
template <int D>
auto bounds_of_rows(const double* points, std::span<const std::uint32_t> rows) {
  std::array<double, D> lower;
  std::array<double, D> upper;
  lower.fill(infinity);
  upper.fill(-infinity);
  for (const Index row : rows) {
    for (int j = 0; j < D; ++j) {
      lower[j] = std::min(lower[j], points[row * D + j]);
      upper[j] = std::max(upper[j], points[row * D + j]);
    }
  }
  return std::pair(lower, upper);
}

/// Half the rows, in whole packets.
constexpr Index first_half(Index rows, Index lanes) {
  return (rows + lanes - 1) / lanes / 2 * lanes;
}

/// Orders up to `largest_group` rows so that each packet's places fill a compact box.
void arrange_in_packets(MatrixView places, std::span<std::uint32_t> rows, Index lanes);

}  // namespace barynet
