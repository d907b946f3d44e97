#pragma once

#include <array>
#include <vector>

#include "barynet/network/model.hpp"
#include "barynet/parallel/communicator.hpp"

namespace barynet {

/// Refuses samples that are misshapen or infinite, and drops those with a missing coordinate or no
/// weight. The weights are scaled to at most 1, unless they are `absolute`. Collective.
[[nodiscard]] TargetGroup clean_samples(const Communicator& communicator, Samples samples,
                                        bool absolute, Reporter& reporter);

/// The targets that are missing in the same rows.
struct Mask {
  std::vector<Index> targets;  ///< Their columns
  /// How many rows they lack on all ranks, and then 75 bits that tell which.
  std::array<Index, 4> fingerprint;

  [[nodiscard]] Index absent() const { return fingerprint[0]; }
};

/// In the order of their first targets. Refuses a target that is missing everywhere. Collective.
[[nodiscard]] std::vector<Mask> find_masks(const Communicator& communicator, MatrixView values);
/// One line for all targets, out of this many rows.
void note_masks(std::span<const Mask> masks, Index rows, Reporter& reporter);

/// These rows and columns of a group.
[[nodiscard]] TargetGroup subset(const TargetGroup& all, const std::vector<Index>& rows,
                                 const std::vector<Index>& columns);
/// The rows in which any of these columns has a value.
[[nodiscard]] std::vector<Index> rows_with(MatrixView values, const std::vector<Index>& columns);

}  // namespace barynet
