#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "barynet/core/buffer.hpp"

namespace barynet {

/// The weights of a few of an axis's levels at one coordinate.
struct Taps {
  /// On a level, the slopes come from the intervals on both sides, each with up to six levels.
  static constexpr Index most = 12;
  Index count = 0;
  std::array<Index, most> levels;
  std::array<double, most> weights;
  std::array<double, most> slopes;  ///< The weights' derivatives

  void add(Index level, double weight, double slope);
};

/// One axis of a grid, with a polynomial on each interval between its levels.
class Axis {
 public:
  /// There must be two levels or more, in ascending order.
  Axis(std::vector<double> levels, int degree);

  [[nodiscard]] Index size() const { return size_of(levels_); }
  [[nodiscard]] double level(Index i) const { return levels_[i]; }
  [[nodiscard]] double clamp(double x) const {
    return std::min(std::max(x, levels_.front()), levels_.back());
  }

  /// The interval that holds x, which must lie between the ends.
  [[nodiscard]] Index interval_of(double x) const {
    const std::uint32_t* bucket = &first_intervals_[bucket_of(x)];
    Index interval = bucket[0];
    // Even levels need one step, which takes no branch.
    Index choices = bucket[1] - interval + 1;
    for (; choices > 2; choices -= choices / 2)
      interval += levels_[interval + choices / 2] <= x ? choices / 2 : 0;
    return interval + Index{(choices == 2) & (levels_[interval + 1] <= x)};
  }
  /// The level that x is.
  [[nodiscard]] Index level_of(double x) const {
    return x == levels_.back() ? size() - 1 : interval_of(x);
  }

  /// On a level between two intervals, the slopes are the mean of both sides'.
  [[nodiscard]] Taps taps_at(double x, bool slopes) const;

 private:
  /// The levels that one interval's polynomial passes through, in order.
  struct Stencil {
    std::array<std::uint32_t, 6> levels;
    std::uint8_t count;
    /// An even degree has a level too many for symmetry. It is then the mean of the polynomials
    /// without the first and without the last.
    bool is_mean;
  };

  [[nodiscard]] Index bucket_of(double x) const {
    return static_cast<Index>((x - levels_.front()) * buckets_per_unit_);
  }
  [[nodiscard]] Stencil choose_stencil(Index interval, int degree) const;
  void add_polynomial(Index interval, double x, double weight_share, double slope_share,
                      Taps& taps) const;

  std::vector<double> levels_;
  double buckets_per_unit_;
  std::vector<std::uint32_t> first_intervals_;  // The first that meets each bucket
  std::vector<Stencil> stencils_;               // By interval
};

}  // namespace barynet
