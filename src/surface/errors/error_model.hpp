#pragma once

#include "clues.hpp"
#include "ladder.hpp"
#include "lattice_floor.hpp"

namespace barynet {

/// What all targets' error models take from the trials' lengths.
class TrialPlaces {
 public:
  /// The trials, of which there must be one, were drawn from this many distinct points.
  TrialPlaces(MatrixView clues, Index points);

  /// That of the spread at these clues, on the ladder.
  [[nodiscard]] double position_of(std::span<const double> clues) const;
  /// What one trial is worth, since a small set's points are each tried often.
  [[nodiscard]] double worth() const { return worth_; }

 private:
  friend class ErrorModel;

  double usual_gap_;
  double worth_;
  Ladder ladder_;
};

struct TargetScales {
  double rounding;  ///< Errors and sizes up to this count as zero
  double noise;     ///< The mean error that repeats show, in those units
  double range;     ///< Likewise
};

/// One target's error as a function of the clues. The logarithm of its mean size is linear in
/// theirs, with coefficients that vary along the ladder, since noise does not grow with the gap but
/// a smooth target's error does. A quantile of the trials on each rung then makes that size an
/// interval. It holds only doubles, which a saved model keeps as they stand.
class ErrorModel {
 public:
  /// One that serves for nothing.
  ErrorModel() = default;
  /// Here and below, the clues are one target's. A trial whose error is missing does not count.
  ErrorModel(const TrialPlaces& trials, MatrixView clues, std::span<const double> errors,
             TargetScales scales, LatticeFloor lattice, bool doubt_is_deviation);

  [[nodiscard]] bool serves() const { return trials_ > 0; }
  /// For one that was read from a file.
  [[nodiscard]] bool is_sound() const;

  /// For each of some places.
  struct Sizes {
    std::vector<double> values;
    std::vector<double> positions;
  };
  /// The intervals' half-widths or else the errors' `means`, which are for `count`.
  void find_sizes(MatrixView clues, bool means, Sizes& sizes) const;

  /// Sums over some queries, which can be added up.
  struct Census {
    Ladder::ByRung places{};
    Ladder::ByRung squares{};  ///< Of the mean errors, by their size
  };
  void count(double mean, double position, Census& census) const;
  /// Missing if there are no queries.
  [[nodiscard]] double expected_rmse(const Census& census) const;

  static constexpr Index terms = 10;
  using Features = std::array<double, terms>;

 private:
  /// For each row of clues, the features and the mean error that the neighbours imply.
  void find_features(MatrixView clues, std::vector<Features>& features,
                     std::vector<double>& curvature_errors) const;
  void find_floors(MatrixView clues, std::span<const double> errors);
  [[nodiscard]] double log_mean_of(const Features& features, double position) const;
  void tally(std::span<const double> log_errors, const std::vector<double>& log_means,
             std::span<const double> positions, double worth);

  /// It must change with the members or their meaning. Other models are then learned anew.
  static constexpr double current_layout = -2;
  double layout_ = current_layout;
  double trials_ = 0;
  double usual_gap_ = 1;
  TargetScales scales_{};
  LatticeFloor lattice_;
  std::array<double, clue::sizes> floors_{};
  Features lowest_{};
  Features highest_{};
  double luck_ = 0;           // The share of the trials that are lucky
  double largest_error_ = 0;  // Its logarithm

  Ladder places_;  // Of the spreads
  std::array<Features, Ladder::most_rungs> coefficients_{};
  Ladder::ByRung margins_{};  // The logarithm of the half-width over the mean
  Ladder::ByRung tried_{};

  // The trials' squared errors and squared means, by the rung of their mean and then their place.
  Ladder means_;
  std::array<Ladder::ByRung, Ladder::most_rungs> found_{};
  std::array<Ladder::ByRung, Ladder::most_rungs> foreseen_{};
};

}  // namespace barynet
