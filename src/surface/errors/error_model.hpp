#pragma once

#include "error_law.hpp"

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

/// Learns one target's `ErrorLaw` from the trials. It holds only doubles, which a saved model keeps
/// as they stand.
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

  [[nodiscard]] const ErrorLaw& law() const { return law_; }

  /// Sums over some queries, which can be added up.
  struct Census {
    Ladder::ByRung places{};
    Ladder::ByRung squares{};  ///< Of the mean errors, by their size
  };
  void count(double mean, double position, Census& census) const;
  /// Missing if there are no queries.
  [[nodiscard]] double expected_rmse(const Census& census) const;

 private:
  void find_floors(MatrixView clues, std::span<const double> errors);
  [[nodiscard]] double log_mean_of(const ErrorLaw::Features& features, double position) const;
  void tally(std::span<const double> log_errors, const std::vector<double>& log_means,
             std::span<const double> positions, double worth);

  /// It must change with the members or their meaning. Other models are then learned anew.
  static constexpr double current_layout = -3;
  double layout_ = current_layout;
  double trials_ = 0;
  ErrorLaw law_;
  Ladder::ByRung tried_{};

  // The trials' squared errors and squared means, by the rung of their mean and then their place.
  Ladder means_;
  std::array<Ladder::ByRung, Ladder::most_rungs> found_{};
  std::array<Ladder::ByRung, Ladder::most_rungs> foreseen_{};
};

}  // namespace barynet
