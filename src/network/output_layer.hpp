#pragma once

#include "barynet/parallel/distributed_samples.hpp"

namespace barynet {

/// Sums the channels: sets the piece's rows of `values` to its weights times the gains. Each row's
/// weights must sum to one.
void sum_channels(const SparseWeights& piece, MatrixView gains, Matrix& values);

/// Sets the piece's entries of `bounds` to ½ Σ |λ| |x − q|², in the user's units.
void bound_errors(const SparseWeights& piece, const DistributedSamples& samples,
                  std::span<double> bounds);

}  // namespace barynet
