#pragma once

#include <numeric>
#include <vector>

#include "barynet/core/prediction.hpp"
#include "barynet/core/reporter.hpp"
#include "barynet/geometry/box.hpp"
#include "barynet/network/checkpoint.hpp"
#include "barynet/network/options.hpp"
#include "barynet/parallel/ranks.hpp"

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

/// Samples with no missing entry, for targets that share one geometry.
struct TargetGroup {
  std::vector<Index> targets;
  Samples samples;
  SampleRows rows;
  /// Whether `samples` are channels and the gains fitted to them, rather than the user's rows.
  bool fitted = false;
  /// At each of TAO's iterations, with every target's range scaled to [−1, 1].
  std::vector<double> loss_history{};
};

/// All that a `Model` is made from, and all that a model file holds. Each group's rows may be
/// split among the ranks in any way; the rest is the same on all.
struct Trained {
  ModelOptions options;  ///< With the scale given as multipliers
  Box box;               ///< Around the samples
  Index targets = 0;
  std::vector<TargetGroup> groups;
};

/// Cleans the samples, settles the scale, and fits the channels if they are fewer than the
/// samples. Throws `Fault::stopped` if the checkpoint asks. Collective.
[[nodiscard]] Trained train(const Ranks& communicator, Samples samples,
                            const ModelOptions& options = {},
                            Reporter& reporter = Reporter::silent(),
                            Checkpoint* checkpoint = nullptr);

/// Refuses options that are out of range, or that do not go together.
void check_options(const ModelOptions& options);

/// Whether a model with these options gives intervals and an expected error.
[[nodiscard]] bool can_estimate_errors(const ModelOptions& options);

/// Refuses the extras that these options cannot give.
void check_extras(const ModelOptions& options, Extras extras);

/// Refuses the extras that a model cannot give once it has fewer channels than samples.
void check_extras_of_fewer_channels(Extras extras);

/// The coefficient a, for each target, of the channel at each of a group's rows. Collective.
[[nodiscard]] Matrix channel_coefficients(const Ranks& communicator, const TargetGroup& group,
                                          const ModelOptions& options);

}  // namespace barynet
