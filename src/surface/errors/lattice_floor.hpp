#pragma once

#include "clues.hpp"

namespace barynet {

/// The least mean error that one target's stencils imply, where the samples form a lattice of any
/// shape. A node that is left out lies between two opposite neighbours, so its trial sees the
/// target along one line, and is farther from the samples than any query in a whole cell. Stencils
/// see all directions. It holds only doubles, as an `ErrorModel` does.
struct LatticeFloor {
  double smooth = 0;          ///< In doubts, for each squared reach
  double rough = 0;           ///< In doubts, for each reach
  double widest_reach = 0;    ///< A query's reach is its spread over its stencils' radius
  double noise = 0;           ///< The mean error that the values' noise makes even at a sample
  double noise_doubt = 0;     ///< The usual doubt of that noise alone
  double along_lines = 0;     ///< The mean error at a cell's centre that the lattice's lines imply
  double usual_residual = 0;  ///< Of the planes
};

/// For each target, from the stencils around some of these distinct samples, which all ranks give
/// alike. They are zero on scattered samples. Collective.
[[nodiscard]] std::vector<LatticeFloor> find_lattice_floors(const Surface& surface,
                                                            MatrixView points);

}  // namespace barynet
