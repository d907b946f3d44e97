#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "barynet/core/buffer.hpp"

namespace barynet {

/// A few rungs along a logarithmic scale, with about as many trials near each. Whatever is known on
/// each rung blends linearly between them.
class Ladder {
 public:
  /// The trials' `logarithms` tell as much as `independent` unrelated ones would.
  Ladder(std::vector<double> logarithms, double independent);

  [[nodiscard]] Index rungs() const { return size_of(rungs_); }
  /// From 0 at the lowest rung and below it, to `rungs() - 1`.
  [[nodiscard]] double position(double logarithm) const;
  /// How much a position belongs to a rung whose reach is this many rungs.
  [[nodiscard]] static double share(double position, Index rung, double reach = 1) {
    return std::max(0.0, 1 - std::abs(position - static_cast<double>(rung)) / reach);
  }
  /// The sum of these positions' shares, for each rung.
  [[nodiscard]] std::vector<double> census(std::span<const double> positions) const;

 private:
  std::vector<double> rungs_;
};

/// How much a trial at this position must count for the trials to lie on the rungs as the queries
/// do, given a census of each. The mean over the trials is 1.
[[nodiscard]] double relevance(double position, std::span<const double> trials,
                               std::span<const double> queries);

/// The value that this share of the numbers lies below. There must be one.
[[nodiscard]] double quantile(std::vector<double> numbers, double share);

}  // namespace barynet
