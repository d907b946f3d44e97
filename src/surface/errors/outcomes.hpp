#pragma once

#include "lattice_floor.hpp"

namespace barynet {

/// A row for each trial, the same on every rank.
struct Outcomes {
  Matrix clues;
  Matrix errors;  ///< Missing where a target is, at the trial or at a sample that it rests on
  std::vector<LatticeFloor> floors{};  ///< For each target
};

/// Tries a surface at its own samples, of which `rows` are this rank's. Collective.
[[nodiscard]] Outcomes run_trials(const Surface& surface, const Samples& rows);

}  // namespace barynet
