#pragma once

#include <numeric>
#include <vector>

#include "barynet/core/matrix.hpp"

namespace barynet {

/// One rank's rows of the samples, in any number. Rows count on from rank to rank.
/// NaN marks a missing entry.
struct Samples {
  Matrix points;      ///< p × d
  Matrix values;      ///< p × c
  Matrix weights{};   ///< p × 1, if the examples count unequally in the loss
  Matrix channels{};  ///< K × d, to train channels at these points instead of at the samples
  Matrix groups{};    ///< p × 1, if rows that share a label are to be left out together
};

/// The rows of the user's samples that a network was built from, on this rank.
struct SampleRows {
  Index first = 0;
  Index count = 0;
  Buffer<Index> listed;  ///< If empty, they are the `count` rows from `first`

  [[nodiscard]] Buffer<Index> all() const {
    if (!listed.empty()) return listed;
    Buffer<Index> rows(count);
    std::iota(rows.begin(), rows.end(), first);
    return rows;
  }
};

/// Samples for targets that share one geometry. Values may be missing, but not coordinates.
struct TargetGroup {
  std::vector<Index> targets;
  Samples samples;
  SampleRows rows;
  /// Whether `samples` are channels and the gains fitted to them, rather than the user's rows.
  bool fitted = false;
  /// At each of TAO's iterations, with every target's range scaled to [−1, 1].
  std::vector<double> loss_history{};
  /// Errors at hidden samples, and the clues to them, if those were saved. The same on every rank.
  Matrix calibration{};
  /// If the samples form a grid, this rank's part of the nodes that `samples` leaves out.
  Matrix empty_nodes{};
};

}  // namespace barynet
