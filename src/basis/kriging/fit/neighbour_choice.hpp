#pragma once

#include "kriging/covariance.hpp"

namespace barynet {

/// A thread's systems for this many neighbours take 34 MB, and each query several milliseconds.
inline constexpr Index most_neighbours = 1024;
/// The system of this many samples takes 0.5 GB on every rank.
inline constexpr Index most_shared_samples = 8192;

/// How many neighbours to krige from, among `total` distinct points: all of them where that is
/// cheap, else as many as still lower the error of left-out rows clearly. The rows are a fair
/// share of the samples, in an order that is random but follows from their contents.
[[nodiscard]] Index choose_neighbours(const Covariance& covariance, MatrixView points,
                                      MatrixView values, Index total);

}  // namespace barynet
