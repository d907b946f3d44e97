#pragma once

#include <cstdint>
#include <vector>

#include "barynet/core/matrix.hpp"

namespace barynet {

/// The position of a point in one rank's memory.
using Slot = std::uint32_t;
inline constexpr Index max_slots = Index{1} << 31;

/// Four vectors of eight, and few enough for a bit each in one word.
inline constexpr Index largest_search_leaf = 32;

/// Points in the order of a tree that halves the longest side of each cell.
struct KdTree {
  /// Holds the slots [first, last). The left child follows its parent.
  struct Node {
    Slot first;
    Slot last;
    std::uint32_t right;
    [[nodiscard]] bool is_leaf() const { return right == 0; }
  };
  /// A row that was merged into an equal point.
  struct Repeat {
    Slot slot;
    std::uint32_t row;
  };

  Matrix points;
  Buffer<std::uint32_t> rows;   ///< The input row of each slot
  std::vector<Repeat> repeats;  ///< In slot order
  Buffer<Node> nodes;           ///< Empty if there are no points
  Buffer<double> corners;       ///< Of the tight box around each node

  [[nodiscard]] std::span<const Repeat> repeats_of(Slot slot) const;
  [[nodiscard]] const double* lower(Index node) const {
    return corners.data() + 2 * node * points.columns();
  }
  [[nodiscard]] const double* upper(Index node) const { return lower(node) + points.columns(); }
};

/// A tree for searching: equal points are merged, and in one dimension all are sorted.
[[nodiscard]] KdTree build_search_tree(MatrixView points);

/// A tree that only brings nearby points together. It keeps repeats, so a leaf of equal points
/// may pass `leaf_size`, and it has no corners.
[[nodiscard]] KdTree sort_spatially(MatrixView points, Index leaf_size);

}  // namespace barynet
