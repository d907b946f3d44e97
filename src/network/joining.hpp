#pragma once

#include "barynet/core/prediction.hpp"

namespace barynet {

/// Puts the results for some of all `targets` in their places. They are at these `rows` of the
/// queries or, if that is null, at all of them. Status and bound are the worst over the targets.
void join(Prediction part, std::span<const Index> own, Index targets,
          const std::vector<Index>* rows, Prediction& whole);

}  // namespace barynet
