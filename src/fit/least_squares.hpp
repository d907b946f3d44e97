#pragma once

#include "gram_matrix.hpp"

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

  /// Sets the shares and targets of the examples at `first` + `offsets`, and adds their ½ share·t²
  /// to `constants`. In a loop of their own, the reads from all over memory overlap.
  template <class Offsets>
  void gather(const Offsets& offsets, Index first, Buffer<double>& shares, Matrix& targets,
              std::span<double> constants) const {
    shares.resize(offsets.size());
    targets.reshape(size_of(offsets), values_.columns());
    for (Index i = 0; i < targets.rows(); ++i) shares[i] = share(first + offsets[i]);
    for (Index j = 0; j < targets.columns(); ++j) {
      double squares = 0;
      for (Index i = 0; i < targets.rows(); ++i) {
        const Index later = first + offsets[std::min(i + 64, targets.rows() - 1)];
        __builtin_prefetch(values_.row(later).data() + j);
        const double value = targets(i, j) = target(first + offsets[i], j);
        squares += shares[i] * value * value;
      }
      constants[j] += squares / 2;
    }
  }

 private:
  MatrixView values_;
  std::span<const double> weights_;
  double per_weight_;
  std::vector<TargetScale> scales_;
};

/// This rank's part of the loss. For target j it is ½ |rows · y − targets_j|². Summed into normal
/// equations, it is ½ yᵀΦᵀΦ y − y · Φᵀt_j + constants_j, and the products are in `gram`.
struct LeastSquares {
  LeastSquares(Index channels, Index target_count)
      : targets(0, target_count),
        constants(target_count, 0),
        masses(channels, 0),
        touches(channels, 0) {}
  /// Normal equations of no examples.
  [[nodiscard]] static LeastSquares summed(Index channels, Index target_count);

  [[nodiscard]] bool is_summed() const { return gram.channels() > 0; }

  Design rows;  ///< Once summed, it only lists the examples
  GramMatrix gram;
  Matrix targets;
  std::vector<double> constants;
  /// For each channel: the examples' shares times its weights in them, and its largest weight.
  std::vector<double> masses;
  std::vector<double> touches;
};

/// One row for each example: its row of Φ, times the root of its share.
[[nodiscard]] LeastSquares weigh_rows(Design design, const ScaledExamples& examples,
                                      Index channels);

/// Whether a rank has so many examples that the normal equations are smaller than its rows of Φ.
[[nodiscard]] bool is_crowded(MatrixView channels, Index examples_per_rank, int degree);

/// Adds to the normal equations the examples that they lack. Collective.
void complete_sums(const Placing& placing, const ScaledExamples& examples, LeastSquares& problem);

}  // namespace barynet
