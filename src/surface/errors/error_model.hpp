#pragma once

#include <array>
#include <optional>

#include "clues.hpp"
#include "ladder.hpp"

namespace barynet {

/// The trials' clues, and what all targets' error models take from their lengths.
class TrialPlaces {
 public:
  /// The logarithms of a place's lengths.
  struct Place {
    double spread;
    double gap;
    double spacing;
    double overreach;  ///< The distance beyond the foot, in spacings
    double outside;    ///< The share of the squared spread that this distance makes
    double position;   ///< On the ladder
  };

  /// The trials, of which there must be one, were drawn from this many distinct points.
  TrialPlaces(MatrixView clues, Index points);

  [[nodiscard]] Place place_of(std::span<const double> clues) const;
  [[nodiscard]] const std::vector<Place>& places() const { return places_; }
  /// Of the spreads.
  [[nodiscard]] const Ladder& ladder() const { return *ladder_; }
  /// What one trial is worth, since a small set's points are each tried often.
  [[nodiscard]] double worth() const { return worth_; }

 private:
  double usual_gap_;
  double worth_;
  std::vector<Place> places_;
  std::optional<Ladder> ladder_;
};

struct TargetScales {
  double rounding;  ///< Errors and sizes up to this count as zero
  double noise;     ///< The mean error that repeats show
  double range;
};

/// One target's error as a function of the clues. The logarithm of its mean size is linear in
/// theirs, with coefficients that vary along the ladder, since noise does not grow with the gap but
/// a smooth target's error does. A quantile of the trials on each rung then makes that size an
/// interval.
class ErrorModel {
 public:
  ErrorModel(const TrialPlaces& trials, MatrixView clues, Index target, std::vector<double> errors,
             TargetScales scales, bool doubt_is_deviation);

  struct Sizes {
    double log_mean;  ///< In units of `rounding`
    double log_half_width;
  };
  [[nodiscard]] Sizes sizes_at(const TrialPlaces::Place& place,
                               std::span<const double> clues) const;
  [[nodiscard]] double rounding() const { return scales_.rounding; }

  /// The trials' errors, in units of `rounding`, and their `log_mean`.
  [[nodiscard]] const std::vector<double>& errors() const { return errors_; }
  [[nodiscard]] const std::vector<double>& log_means() const { return log_means_; }

  static constexpr Index terms = 10;
  using Features = std::array<double, terms>;

 private:
  [[nodiscard]] Features features_of(const TrialPlaces::Place& place,
                                     std::span<const double> clues) const;
  [[nodiscard]] double log_mean_of(const Features& features, double position) const;
  /// The mean error that the neighbours imply, in units of `rounding`.
  [[nodiscard]] double curvature_error(const TrialPlaces::Place& place,
                                       std::span<const double> clues) const;

  Index target_;
  TargetScales scales_;
  std::vector<double> errors_;
  std::array<double, clue::sizes> floors_{};
  Features lowest_{};
  Features highest_{};
  double luck_ = 0;           // The share of the trials that are lucky
  double largest_error_ = 0;  // Its logarithm
  std::vector<double> log_means_;

  // By rung.
  std::vector<Features> coefficients_;
  std::vector<double> margins_;  // The logarithm of the half-width over the mean
};

}  // namespace barynet
