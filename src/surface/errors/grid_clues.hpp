#pragma once

#include "barynet/basis/node_table.hpp"
#include "clues.hpp"

namespace barynet {

/// The clues in a grid's whole cells, which need no search. Stencils follow from the nodes'
/// numbers, and on a large grid one serves a block of two nodes each way.
class GridClues {
 public:
  /// The table must outlive this.
  GridClues(const NodeTable& table, int degree);

  /// At these rows of some queries in search coordinates. A target whose cell is not whole has
  /// none.
  [[nodiscard]] Matrix at(MatrixView queries, std::span<const std::uint32_t> rows) const;

 private:
  /// Of a block's row: the radius of its stencil, and then these for each target.
  enum Size : Index { range, residual, doubt, sizes };

  using Levels = std::array<Index, most_local_dimensions>;

  /// Of a block's first node, along each axis.
  [[nodiscard]] Levels levels_of(Index block) const;
  void fit_blocks(MatrixView points, int degree);
  void raise_doubts(Index axis, int degree);
  template <int D, int Targets>
  void find(MatrixView queries, std::span<const std::uint32_t> rows, Matrix& clues) const;

  const NodeTable& table_;
  std::vector<int> shifts_;     // From a level to its block's, along each axis
  std::vector<Index> strides_;  // Of the blocks
  Matrix blocks_;               // None in high dimension
};

}  // namespace barynet
