#pragma once

#include "design.hpp"

namespace barynet {

/// Brings a target's range to [−1, 1], so that one tolerance suits values of any size.
struct TargetScale {
  double middle;
  double radius;

  [[nodiscard]] double to_unit(double value) const {
    return radius > 0 ? (value - middle) / radius : 0;
  }
  [[nodiscard]] double to_user(double unit) const { return middle + radius * unit; }
};

/// This rank's examples as the loss sees them.
class ScaledExamples {
 public:
  /// The samples must outlive this. Collective.
  ScaledExamples(const Communicator& communicator, const Samples& samples);

  [[nodiscard]] std::span<const TargetScale> scales() const { return scales_; }
  [[nodiscard]] double target(Index example, Index j) const {
    return scales_[j].to_unit(values_(example, j));
  }
  /// Over all ranks, these sum to one.
  [[nodiscard]] double share(Index example) const {
    return weights_.empty() ? per_weight_ : per_weight_ * weights_[example];
  }

 private:
  MatrixView values_;
  std::span<const double> weights_;
  double per_weight_;
  std::vector<TargetScale> scales_;
};

/// This rank's part of the loss: for target j, ½ |rows · y − targets_j|² + constants_j.
struct LeastSquares {
  LeastSquares(Index channels, Index target_count)
      : targets(0, target_count),
        constants(target_count, 0),
        masses(channels, 0),
        touches(channels, 0) {}

  Design rows;
  Matrix targets;
  std::vector<double> constants;
  /// For each channel: the examples' shares times its weights in them, and its largest weight.
  std::vector<double> masses;
  std::vector<double> touches;
};

/// One row for each example: its row of Φ, times the root of its share.
[[nodiscard]] LeastSquares weigh_rows(Design design, const ScaledExamples& examples,
                                      Index channels);

}  // namespace barynet
