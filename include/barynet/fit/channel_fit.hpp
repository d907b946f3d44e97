#pragma once

#include "barynet/core/options.hpp"
#include "barynet/core/reporter.hpp"
#include "barynet/core/samples.hpp"
#include "barynet/parallel/checkpoint.hpp"

namespace barynet {

/// Every rank's given channels, on every rank. Refuses bad ones. Collective.
[[nodiscard]] Matrix gather_channels(const Communicator& communicator, MatrixView own,
                                     Index dimension);

/// Whether PETSc is built in and running.
[[nodiscard]] bool can_fit_channels();

/// Replaces each group's examples by channels fitted to them: those `given`, or else as many as
/// the options say. Collective.
void fit_channels(const Communicator& communicator, MatrixView given, Reporter& reporter,
                  Checkpoint* checkpoint, const ModelOptions& options,
                  std::vector<TargetGroup>& groups);

}  // namespace barynet
