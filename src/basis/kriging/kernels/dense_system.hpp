#pragma once

#include "local_kriging.hpp"

namespace barynet {

/// The ordinary kriging system of all the samples, with a sill of 1, factorised once.
struct DenseSystem {
  /// The most vectors that any processor solves together.
  static constexpr Index widest_panel = 32;

  /// Points are copied, so the samples need not outlive it. Their order decides the rounding.
  explicit DenseSystem(const KrigingSamples& samples);

  [[nodiscard]] Index count() const { return places.rows(); }
  /// The count, padded with samples that are correlated with nothing.
  [[nodiscard]] Index order() const { return factor.rows(); }

  [[nodiscard]] Matrix in_lengths(MatrixView points) const;
  /// Each column of the samples' values, less its first entry, as a right-hand side.
  [[nodiscard]] Matrix as_rows(MatrixView values) const;
  /// Applies the inverse of the factor to each row, of `order()` entries, and takes out the part
  /// that a constant explains. Products of the results are then those that `solve` would give.
  void whiten(Matrix& rows) const;
  /// Replaces each row, a right-hand side, by the solution whose entries add up to zero.
  void solve(Matrix& rows) const;

  Family family;
  std::vector<double> origin;
  Metric metric;
  Matrix places;  ///< In lengths from the origin
  std::vector<double> noise;
  /// The Cholesky factor below the diagonal, its transpose above, and its pivots' inverses on it.
  Matrix factor;
  std::vector<double> ones;          ///< After the lower solve
  std::vector<double> mean_weights;  ///< Those of the best estimate of the mean
  double mean_precision = 0;
};

}  // namespace barynet
