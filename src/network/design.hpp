#pragma once

#include <petscsystypes.h>

#include <functional>

#include "barynet/network/training.hpp"

namespace barynet {

/// This rank's rows of Φ, which holds each channel's weight at each example, in the order in which
/// they were found. A row's columns ascend.
struct Design {
  Buffer<Index> examples;  ///< Whose row each is, among this rank's examples
  Buffer<PetscInt> starts = Buffer<PetscInt>(1, 0);
  Buffer<PetscInt> columns;
  Buffer<double> entries;

  [[nodiscard]] Index rows() const { return size_of(examples); }
  void end_row(Index example);
};

/// Adds the rows that `design` lacks, a batch at a time, and calls `pause` after each. Every rank
/// holds all the channels, so examples stay where they are. Returns how many of the new ones, on
/// all ranks, lie outside the channels' hull. Collective.
Index complete_design(const Communicator& communicator, MatrixView channels, MatrixView examples,
                      const ModelOptions& options, Reporter& reporter,
                      const std::function<void()>& pause, Design& design);

}  // namespace barynet
