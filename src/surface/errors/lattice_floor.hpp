#pragma once

#include <cmath>

#include "clues.hpp"

namespace barynet {

/// The least mean error that one target's stencils imply, where the samples form a lattice of any
/// shape. A node that is left out lies between two opposite neighbours, so its trial sees the
/// target along one line, and is farther from the samples than any query in a whole cell. Stencils
/// see all directions. It holds only doubles, as an `ErrorModel` does.
struct LatticeFloor {
  double smooth = 0;        ///< In doubts, for each squared reach
  double rough = 0;         ///< In doubts, for each reach
  double widest_reach = 0;  ///< A query's reach is its spread over its stencils' radius
  double unseen = 0;        ///< The doubt that only wider stencils show

  /// At one query's clues to this target.
  [[nodiscard]] double at(std::span<const double> clues) const {
    const double doubt = clues[clue::column(0, clue::doubt)] + unseen;
    if (widest_reach == 0 || !std::isfinite(doubt)) return 0;
    const double reach = std::min(widest_reach, clues[clue::spread] / clues[clue::spacing]);
    return reach * (rough + reach * smooth) * doubt;
  }
};

/// For each target, from the stencils around some of these distinct samples, which all ranks give
/// alike. They are zero on scattered samples. Collective.
[[nodiscard]] std::vector<LatticeFloor> find_lattice_floors(const Surface& surface,
                                                            MatrixView points);

}  // namespace barynet
