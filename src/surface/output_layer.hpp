#pragma once

#include "barynet/parallel/distributed_samples.hpp"

namespace barynet {

/// Sums the channels: sets the piece's rows of `values` to its weights times the gains. Each row's
/// weights must sum to one.
void sum_channels(const SparseWeights& piece, MatrixView gains, Matrix& values);
/// The same for some targets of one query.
void sum_channels(std::span<const Slot> slots, std::span<const double> weights, MatrixView gains,
                  std::span<const std::uint32_t> targets, std::span<double> values);

/// ½ Σ |λ| |x − q|², in the user's units.
class ErrorBound {
 public:
  /// It serves until a guest is added.
  explicit ErrorBound(const DistributedSamples& samples);

  [[nodiscard]] double of(std::span<const double> query, std::span<const Slot> slots,
                          std::span<const double> weights);
  /// Sets the piece's entries of `bounds`.
  void set(const SparseWeights& piece, std::span<double> bounds);

 private:
  double squared_length(const double* x, const double* query);

  const InputMap& map_;
  MatrixView points_;
  std::vector<double> units_;  // Empty if the map turns the axes
  std::vector<double> offset_;
  std::vector<double> user_;
};

}  // namespace barynet
