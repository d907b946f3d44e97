#pragma once

#include <optional>

#include "kriging/covariance.hpp"

namespace barynet {

/// The covariance under which these rows are most likely, with the first target's sill. All targets
/// share its shape. It depends on the set of rows, not on their order, and its numbers are rounded
/// to print briefly. Nothing may be missing. `known_noise` is empty, or has a variance for each
/// row, to which the nugget is added.
[[nodiscard]] Covariance fit_covariance(MatrixView points, MatrixView values,
                                        std::span<const double> known_noise = {},
                                        std::optional<Family> family = {}, bool isotropic = false);

}  // namespace barynet
