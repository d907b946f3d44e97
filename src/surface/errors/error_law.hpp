#pragma once

#include "clues.hpp"
#include "ladder.hpp"
#include "lattice_floor.hpp"

namespace barynet {

struct TargetScales {
  double rounding;  ///< Errors and sizes up to this count as zero
  double noise;     ///< The mean error that repeats show, in those units
  double range;     ///< Likewise
};

/// One target's error as a function of the clues, as an `ErrorModel` learns it. The logarithm of
/// its mean size is linear in theirs, with coefficients that vary along the ladder, since noise
/// does not grow with the gap but a smooth target's error does. A margin on each rung then makes
/// that size an interval.
struct ErrorLaw {
  enum Feature {
    constant,
    spread,
    gap,
    spacing,
    doubt,
    residual,
    range,
    overreach,
    scatter,
    outside,
    terms
  };
  using Features = std::array<double, terms>;

  /// Even a query at a sample counts as this many spacings from it.
  static constexpr double least_gap = 0.03;
  /// In units of the rounding, far more than the range. It stands for a size that has overflowed.
  static constexpr double largest_size = 1e30;

  double usual_gap = 1;
  TargetScales scales{};
  LatticeFloor lattice;
  std::array<double, clue::sizes> floors{};  ///< Added to those sizes
  Features lowest{};
  Features highest{};
  double luck = 0;           ///< The share of the trials that are lucky
  double largest_error = 0;  ///< Its logarithm
  Ladder places{};           ///< Of the spreads
  std::array<Features, Ladder::most_rungs> coefficients{};
  Ladder::ByRung margins{};  ///< The logarithm of the half-width over the mean
};

/// For each row of the clues to one target, the features and the mean error that the neighbours
/// imply. It needs only the law's members up to the floors.
void find_features(const ErrorLaw& law, MatrixView clues, std::span<ErrorLaw::Features> features,
                   std::span<double> curvature_errors);

/// What a law is asked, and where its answers go.
struct SizeRequest {
  MatrixView clues;
  Index target;
  /// Of `read`, for each row of the clues. One that has no clues to the target is left as it is.
  std::span<const std::uint32_t> rows;
  /// The target's column gets the intervals' half-widths. With `means`, it gets the mean errors in
  /// units of the rounding, and its column in the second half their positions on the ladder.
  Matrix& read;
  bool means;
};
void find_sizes(const ErrorLaw& law, const SizeRequest& request);

}  // namespace barynet
