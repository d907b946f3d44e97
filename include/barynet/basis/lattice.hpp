#pragma once

#include <optional>
#include <vector>

#include "barynet/core/matrix.hpp"
#include "barynet/parallel/communicator.hpp"

namespace barynet {

/// A sparser grid has few whole cells, and scattered samples fail this within a few rows.
inline constexpr Index most_nodes_per_sample = 4;

/// The rectilinear grid whose nodes some points are.
struct Lattice {
  std::vector<std::vector<double>> levels;  ///< Along each axis, ascending

  /// Of all ranks' points, in any order and with any repeats, unless it would have over
  /// `most_nodes`. Scattered points show that within a few rows. No coordinate may be missing.
  /// Collective.
  [[nodiscard]] static std::optional<Lattice> of(const Communicator& communicator,
                                                 MatrixView points, Index most_nodes);

  [[nodiscard]] Index nodes() const;
};

}  // namespace barynet
