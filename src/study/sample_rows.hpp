#pragma once

#include "barynet/core/hash.hpp"
#include "barynet/network/training.hpp"
#include "barynet/parallel/communicator.hpp"
#include "barynet/surface/trials.hpp"

namespace barynet {

/// The rows for which `keeps(group_of(samples, row))` holds.
template <class Test>
[[nodiscard]] Samples samples_where(const Samples& samples, const Test& keeps) {
  std::vector<Index> rows;
  for (Index i = 0; i < samples.points.rows(); ++i) {
    if (keeps(group_of(samples, i))) rows.push_back(i);
  }
  return select_samples(samples, rows);
}

/// About `wanted` rows over all ranks, in the order of their draws: a smaller choice is the start
/// of a larger one. Repeats of a point come together. Collective.
[[nodiscard]] Samples drawn_samples(const Communicator& communicator, const Samples& samples,
                                    Index wanted);

/// Refuses what a model would refuse, drops the rows that it would drop, and returns the
/// options that it would settle on, with a channel at each sample. Collective.
ModelOptions keep_usable_rows(const Communicator& communicator, Samples& samples,
                              ModelOptions options, Reporter& reporter);

/// The unit in which each target's error counts: its standard deviation, or infinity for a
/// constant. Collective.
[[nodiscard]] std::vector<double> target_units(const Communicator& communicator, MatrixView values);

}  // namespace barynet
