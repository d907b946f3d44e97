#pragma once

#include "barynet/geometry/sample_index.hpp"

namespace barynet {

inline constexpr Index neighbour_packet = 16;

/// Whether packets serve lists this long, in this dimension.
[[nodiscard]] constexpr bool suits_neighbour_packets(Index width, Index dimension) {
  return width <= 32 && dimension >= 2 && dimension <= 4;
}

/// Fills the lists from `first` on, for up to a packet of queries, one to a SIMD lane, from the
/// samples within a guessed squared radius. Returns a bit for each that it leaves: one whose ball
/// holds too few, or whose list may end in a tie.
[[nodiscard]] unsigned find_packet_neighbours(const KdTree& tree, MatrixView queries, Index first,
                                              double squared, Neighbours& result);

}  // namespace barynet
