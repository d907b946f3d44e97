#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "bounds.hpp"
#include "packet_finder.hpp"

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
  // Coordinates are cut to 8 bits, with the row's number below to make each key distinct.
  using Keys = std::array<std::int16_t, largest_group>;
  std::array<double, D> lower;
  std::array<double, D> upper;
  find_bounds(places->data(), size_of(rows), Dimension<D>(D), lower.data(), upper.data());
  double widest = std::numeric_limits<double>::min();
  for (int j = 0; j < D; ++j) widest = std::max(widest, upper[j] - lower[j]);
  std::array<std::array<std::uint8_t, D>, largest_group> cells;
  std::array<std::uint8_t, largest_group> order;
  for (Index i = 0; i < size_of(rows); ++i) {
    order[i] = static_cast<std::uint8_t>(i);
    for (int j = 0; j < D; ++j) {
      cells[i][j] = static_cast<std::uint8_t>((places[i][j] - lower[j]) * (255 / widest));
    }
  }
  std::array<int, D> sides;
  for (int j = 0; j < D; ++j) sides[j] = static_cast<int>((upper[j] - lower[j]) * (255 / widest));

  const auto halve = [&](auto& self, Index first, Index count, std::array<int, D> box) -> void {
    if (count <= lanes) return;
    const auto axis = std::max_element(box.begin(), box.end()) - box.begin();
    Keys keys;
    for (Index i = 0; i < count; ++i) {
      keys[i] = static_cast<std::int16_t>(cells[order[first + i]][axis] << 7 | order[first + i]);
    }
    const Index half = first_half(count, lanes);
    const Index padded = (count + 15) / 16 * 16;
    std::fill(keys.begin() + count, keys.begin() + padded, std::int16_t{0x7fff});
    // The largest key with at most `half` below it, bit by bit: counting needs no branch.
    int cut = 0;
    for (int bit = 1 << 14; bit > 0; bit /= 2) {
      const auto trial = static_cast<std::int16_t>(cut | bit);
      std::int16_t below = 0;
      for (Index i = 0; i < padded; ++i)
        below = static_cast<std::int16_t>(below + (keys[i] < trial));
      cut = below <= half ? trial : cut;
    }
    for (Index i = 0, left = first, right = first + half; i < count; ++i) {
      const bool low = keys[i] < cut;
      order[low ? left : right] = static_cast<std::uint8_t>(keys[i] & 127);
      left += low;
      right += !low;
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
