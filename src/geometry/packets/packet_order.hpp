#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "index/bounds.hpp"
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
template <int D>
void arrange_in_packets(const std::array<double, D>* places, std::span<std::uint32_t> rows,
                        Index lanes) {
  assert(size_of(rows) <= largest_group);
  std::array<double, D> lower;
  std::array<double, D> upper;
  find_bounds(places->data(), size_of(rows), Dimension<D>(D), lower.data(), upper.data());
  double widest = std::numeric_limits<double>::min();
  for (int j = 0; j < D; ++j) widest = std::max(widest, upper[j] - lower[j]);
  // Seven bits of each coordinate are enough.
  std::array<std::array<std::int8_t, largest_group>, D> cells;
  std::array<std::uint8_t, largest_group> order;
  for (Index i = 0; i < size_of(rows); ++i) {
    order[i] = static_cast<std::uint8_t>(i);
    for (int j = 0; j < D; ++j) {
      cells[j][i] = static_cast<std::int8_t>((places[i][j] - lower[j]) * (126 / widest));
    }
  }
  std::array<int, D> sides;
  for (int j = 0; j < D; ++j) sides[j] = static_cast<int>((upper[j] - lower[j]) * (126 / widest));

  const auto halve = [&](auto& self, Index first, Index count, std::array<int, D> box) -> void {
    if (count <= lanes) return;
    const auto axis = std::max_element(box.begin(), box.end()) - box.begin();
    std::array<std::int8_t, largest_group + 16> keys;
    std::array<std::uint8_t, largest_group> given;
    for (Index i = 0; i < count; ++i) keys[i] = cells[axis][given[i] = order[first + i]];
    std::fill_n(keys.begin() + count, 16, std::int8_t{127});
    const Index half = first_half(count, lanes);
    // The largest key with at most `half` below it, bit by bit: counting needs no branch.
    int cut = 0;
    Index ties_left = half;  // Keys equal to the cut that still go left
    for (int bit = 64; bit > 0; bit /= 2) {
      const auto trial = static_cast<std::int8_t>(cut | bit);
      std::uint8_t below = 0;
      for (Index i = 0; i < (count + 15) / 16 * 16; ++i) below += keys[i] < trial ? 1 : 0;
      const int taken = -int{below <= half};
      cut |= bit & taken;
      ties_left += (half - below - ties_left) & taken;
    }
    for (Index i = 0, left = first, right = first + half; i < count; ++i) {
      const Index low = keys[i] < cut + (ties_left > 0 ? 1 : 0);
      ties_left -= keys[i] == cut;
      order[right + (left - right) * low] = given[i];
      left += low;
      right += 1 - low;
    }
    const int side = box[axis];
    box[axis] = static_cast<int>(side * half / count);
    self(self, first, half, box);
    box[axis] = side - box[axis];
    self(self, first + half, count - half, box);
  };
  halve(halve, 0, size_of(rows), sides);

  std::array<std::uint32_t, largest_group> given;
  std::ranges::copy(rows, given.begin());
  for (Index i = 0; i < size_of(rows); ++i) rows[i] = given[order[i]];
}

}  // namespace barynet
