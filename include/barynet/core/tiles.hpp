#pragma once

#include <algorithm>

#include "barynet/core/buffer.hpp"

namespace barynet {

/// Calls `visit(row, column)` for every entry of a tall matrix, in the order that suits a
/// transpose: a few rows stay in cache while each of their columns is taken in turn.
template <class Visit>
void for_each_in_tiles(Index rows, Index columns, const Visit& visit) {
  constexpr Index tile = 64;
  for (Index start = 0; start < rows; start += tile) {
    const Index end = std::min(start + tile, rows);
    for (Index column = 0; column < columns; ++column) {
      for (Index row = start; row < end; ++row) visit(row, column);
    }
  }
}

}  // namespace barynet
