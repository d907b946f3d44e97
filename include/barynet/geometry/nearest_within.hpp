#pragma once

#include "barynet/geometry/sample_index.hpp"

namespace barynet {

/// As `SampleIndex::nearest`, but a list may lack the samples beyond its query's squared `reach`,
/// or have others in their places, with true or infinite distances. Consecutive queries walk the
/// tree together, one to a SIMD lane. That is much quicker for neighbours, above all far from the
/// samples, where no ball can be guessed.
[[nodiscard]] Neighbours nearest_within(const SampleIndex& index, MatrixView queries, Index count,
                                        std::span<const double> reach);

}  // namespace barynet
