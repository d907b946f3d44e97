#pragma once

#include <optional>

#include "likelihood.hpp"

namespace barynet {

/// A covariance of standardised inputs and values, as the numbers that are optimised.
struct Guess {
  Family family = Family::matern32;
  std::vector<double> log_factors;  ///< One for each input: minus the logarithm of its length
  /// None, or the entries above the diagonal of a unit triangle that is applied before the factors.
  std::vector<double> shears;
  double log_nugget = 0;  ///< Of its share of the sill
  /// Of the first target. Only known noise makes it a parameter; otherwise it follows from the
  /// rest.
  double log_sill = 0;
  double score = -infinity;   ///< The log-likelihood, plus a weak prior's
  bool is_isotropic = false;  ///< Whether all the factors move together

  [[nodiscard]] Metric metric() const;
};

/// Rows in random order, with inputs and values of about unit spread.
struct FitRows {
  Matrix points;
  Matrix values;
  std::vector<double> known_noise;  ///< Each row's variance. If given, all targets share one sill
  std::optional<Conditioning> conditioning;  ///< None for the exact likelihood

  /// How many residuals the likelihood holds.
  [[nodiscard]] Index terms() const {
    return (conditioning ? size_of(conditioning->rows) : points.rows() - 1) * values.columns();
  }
};

/// The peak above the likeliest of the starts. A climb that will not reach `rival` ends early.
[[nodiscard]] Guess climb(const FitRows& rows, std::vector<Guess> starts, double rival = -infinity);

}  // namespace barynet
