#pragma once

#include "barynet/parallel/delaunay_weights.hpp"
#include "interval_rule.hpp"
#include "stencil_finder.hpp"

namespace barynet {

/// A field with how far one of each repeated point's rows, picked by its value's hash, lies from
/// their mean. `values` follow the rows given to `samples`. Collective.
[[nodiscard]] Matrix repeat_deviations(const DistributedSamples& samples, MatrixView values);

/// Error intervals, from the leave-one-out residuals of the samples near a query.
class Intervals {
 public:
  /// Predicts the samples at these points without themselves, and shows each piece to the sink.
  using LeftOut = std::function<Matrix(MatrixView points, const WeightSink& sink)>;

  /// Leaves out every sample, and calibrates. `deviations` are empty if no point is repeated.
  /// Collective.
  Intervals(DistributedSamples& samples, Matrix& gains, MatrixView deviations,
            const LeftOut& left_out);

  /// Sets the piece's rows of the result's intervals. Collective.
  void measure(StencilFinder& finder, const SparseWeights& piece, Prediction& result);

 private:
  void calibrate(StencilFinder finder, std::span<const Slot> owned, MatrixView feet, Index outside);
  template <class Visit>
  void survey(StencilFinder& finder, const SparseWeights& piece, MatrixView feet,
              std::span<const double> spreads, const Visit& visit);

  // A field: each target's size of residual, the left-out face's spread, and 1 if it was outside.
  Matrix residuals_;
  bool outside_is_rare_ = false;     // Then those residuals are of another kind, and kept apart
  std::vector<IntervalRule> rules_;  // For each target
};

}  // namespace barynet
