#pragma once

#include <vector>

#include "barynet/core/options.hpp"
#include "barynet/core/prediction.hpp"
#include "barynet/core/reporter.hpp"
#include "barynet/core/samples.hpp"
#include "barynet/geometry/box.hpp"
#include "barynet/parallel/checkpoint.hpp"
#include "barynet/parallel/ranks.hpp"

namespace barynet {

/// All that a `Model` is made from, and all that a model file holds. Each group's rows may be
/// split among the ranks in any way; the rest is the same on all.
struct Trained {
  ModelOptions options;  ///< With the scale given as multipliers, and the sphere settled
  Box box;               ///< That of the samples' `Territory`
  Index targets = 0;
  std::vector<TargetGroup> groups;
  Index rows = 0;  ///< Of the user's samples, on all ranks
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
                                          const Trained& trained);

/// What a saved group holds as its `calibration`: nothing, if that would take far longer than
/// training. Collective.
[[nodiscard]] Matrix calibration_of(const Ranks& communicator, const Trained& trained,
                                    const TargetGroup& group);

}  // namespace barynet
