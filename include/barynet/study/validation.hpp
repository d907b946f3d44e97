#pragma once

#include "barynet/network/training.hpp"

namespace barynet {

/// Predicts each of this rank's rows from the samples of the other groups. Very many groups are
/// left out several at a time, which a note says. The scales stay those of all the samples.
/// Collective.
[[nodiscard]] Prediction leave_groups_out(const Ranks& communicator, const Samples& samples,
                                          ModelOptions options = {}, Extras extras = {},
                                          Reporter& reporter = Reporter::silent());

/// This rank's part of a few thousand places that are spread evenly over the points' hull. Where
/// the hull fills too little of its box to be hit, they are random mixtures of d + 1 points. Rows
/// with a missing coordinate do not count. They are even in any logarithms that the options name,
/// and by area on a sphere. Collective.
[[nodiscard]] Matrix places_in_hull(const Ranks& communicator, MatrixView points,
                                    const ModelOptions& options = {});

/// How many queries are enough to tell where they lie.
[[nodiscard]] Index telling_queries(Index dimension);

}  // namespace barynet
