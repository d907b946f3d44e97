#pragma once

#include "barynet/parallel/distributed_samples.hpp"

namespace barynet {

/// A few samples from all over, the same on every rank and for any row order.
class FarSamples {
 public:
  /// The `count` with the lowest draws. Collective.
  [[nodiscard]] static FarSamples scattered(DistributedSamples& samples, Index count);
  /// The corners of a large simplex that spans what the samples span. Collective.
  [[nodiscard]] static FarSamples spanning(DistributedSamples& samples);

  [[nodiscard]] MatrixView points() const { return points_; }
  /// Orthonormal rows along the span, from `spanning`.
  [[nodiscard]] MatrixView axes() const { return axes_; }

  /// Their slots until the guests are next dismissed, with the gains filled. Collective.
  [[nodiscard]] std::vector<Slot> slots(DistributedSamples& samples, Matrix& gains) const;

 private:
  FarSamples(DistributedSamples& samples, Matrix points, Matrix axes);

  Matrix points_;
  Matrix axes_;
  Buffer<Slot> slots_;  // Stale for those that this rank does not hold
  std::vector<Address> addresses_;
};

}  // namespace barynet
