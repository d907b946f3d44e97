#pragma once

#include <petscsystypes.h>

#include <functional>

#include "barynet/fit/channel_fit.hpp"
#include "barynet/surface/weight_sums.hpp"

namespace barynet {

/// This rank's rows of Φ, which holds each channel's weight at each example, in the order in which
/// they were found. A row's columns ascend.
struct Design {
  Buffer<Index> examples;  ///< Whose row each is, among this rank's examples
  Buffer<PetscInt> starts = Buffer<PetscInt>(1, 0);
  Buffer<PetscInt> columns;
  Buffer<double> entries;

  struct Entry {
    Slot column;
    double value;
  };

  [[nodiscard]] Index rows() const { return size_of(starts) - 1; }
  /// Sorts the entries, and appends them.
  void add_row(std::span<Entry> row);
};

/// The work of finding each example's weights. Every rank holds all the channels, so examples stay
/// where they are.
struct Placing {
  const Communicator& communicator;
  MatrixView channels;
  MatrixView examples;
  const ModelOptions& options;
  Reporter& reporter;
  std::function<void()> pause;  ///< Collective; called between batches

  /// Calls `place` on runs of `count` items. It must not communicate, and returns how many examples
  /// it found outside the channels' hull. Collective.
  void in_batches(Index count, const std::function<Index(Share)>& place) const;

  /// Gets rows of Φ, whose slots are channels, and the example of each.
  using Sink = std::function<void(const WeightRows&, std::span<const Index> examples)>;
  /// Finds the rows of the examples that are not yet `placed`, and appends those. Collective.
  void find_rows(Buffer<Index>& placed, const Sink& sink) const;
};

/// Adds the rows that `design` lacks. Collective.
void complete_design(const Placing& placing, Design& design);

}  // namespace barynet
