#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <vector>

#include "barynet/core/matrix.hpp"

namespace barynet {

/// A few rungs along a logarithmic scale, with about as many trials near each. Whatever is known on
/// each rung blends linearly between them.
class Ladder {
 public:
  static constexpr Index most_rungs = 8;
  using ByRung = std::array<double, most_rungs>;

  Ladder() = default;
  /// The trials' `logarithms` tell as much as `independent` unrelated ones would.
  Ladder(std::vector<double> logarithms, double independent);

  [[nodiscard]] Index rungs() const { return static_cast<Index>(count_); }
  [[nodiscard]] double rung(Index k) const { return rungs_[k]; }
  [[nodiscard]] double per_step(Index k) const { return per_step_[k]; }
  /// For one that was read from a file.
  [[nodiscard]] bool is_sound() const { return count_ >= 1 && count_ <= most_rungs; }
  /// From 0 at the lowest rung and below it, to `rungs() - 1`.
  [[nodiscard]] double position(double logarithm) const {
    double sum = 0;
    for (Index k = 0; k < most_rungs; ++k)
      sum += std::min(1.0, std::max(0.0, (logarithm - rungs_[k]) * per_step_[k]));
    return std::min(count_ - 1, sum);
  }
  /// How much a position belongs to a rung whose reach is this many rungs.
  [[nodiscard]] static double share(double position, Index rung, double reach = 1) {
    return std::max(0.0, 1 - std::abs(position - static_cast<double>(rung)) / reach);
  }
  [[nodiscard]] static double between(const ByRung& values, double position) {
    const Index below = std::min(static_cast<Index>(position), most_rungs - 2);
    const double above = position - static_cast<double>(below);
    return (1 - above) * values[below] + above * values[below + 1];
  }
  /// Adds this much to the rungs at a position, by their shares.
  static void add(double position, double amount, ByRung& sums);

 private:
  double count_ = 1;
  ByRung rungs_{};
  ByRung per_step_{};  // To the next rung, or 0
};

/// How much a trial on each rung must count for the trials to lie on the rungs as the queries do,
/// given a census of each. The mean over the trials is 1.
[[nodiscard]] Ladder::ByRung relevances(const Ladder::ByRung& trials,
                                        const Ladder::ByRung& queries);

/// The value that this share of the numbers lies below. There must be one.
[[nodiscard]] double quantile(std::vector<double> numbers, double share);
/// That of a column's finite entries, or else 0.
[[nodiscard]] double column_quantile(MatrixView numbers, Index column, double share = 0.5);

}  // namespace barynet
