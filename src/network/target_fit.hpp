#pragma once

#include "example_matrix.hpp"
#include "fit_progress.hpp"

namespace barynet {

/// Fits the channels that Φ touches to every column of `values`, which has a row for each of this
/// rank's examples. It starts from the group's values in `progress` and leaves the result there.
/// Collective.
void fit_targets(const ExampleMatrix& phi, MatrixView values, FitProgress& progress, Index group,
                 Reporter& reporter);

}  // namespace barynet
