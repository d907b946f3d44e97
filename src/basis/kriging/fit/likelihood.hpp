#pragma once

#include <array>

#include "kriging/kernels/local_kriging.hpp"

namespace barynet {

/// A covariance to be judged by rows of values, up to a factor for each target.
///
/// Its likelihood is differentiated along *directions*: one for each pair of axes, which adds the
/// product of the offsets along them to half the squared distance; then the logarithms of the
/// nugget, of a factor on the known noise, and of a factor on the whole covariance.
struct Hypothesis {
  KrigingSamples samples;  ///< Already in lengths. Their noise is the nugget plus the known noise
  MatrixView values;
  std::vector<std::array<Index, 2>> pairs;

  [[nodiscard]] Index nugget_direction() const { return size_of(pairs); }
  [[nodiscard]] Index known_direction() const { return size_of(pairs) + 1; }
  [[nodiscard]] Index factor_direction() const { return size_of(pairs) + 2; }
  [[nodiscard]] Index directions() const { return size_of(pairs) + 3; }
};

/// For a target whose covariance has the factor s, the restricted log-likelihood is
/// −½ (count · ln s + log_determinant + squares / s), plus a constant.
struct Likelihood {
  struct Target {
    double squares = 0;
    std::vector<double> square_slopes;
    /// A row for each direction. Their products, over 2s, are the average information.
    Matrix scores;
  };

  Index count = 0;
  double log_determinant = 0;
  std::vector<double> determinant_slopes;
  std::vector<Target> targets;
};

[[nodiscard]] Likelihood exact_likelihood(const Hypothesis& hypothesis);

/// For Vecchia's approximation: some rows, and the earlier rows on which each is conditioned.
struct Conditioning {
  std::vector<Index> rows;
  Neighbours earlier;
};

/// The product of the rows' densities, each by ordinary kriging from its earlier neighbours.
[[nodiscard]] Likelihood vecchia_likelihood(const Hypothesis& hypothesis,
                                            const Conditioning& conditioning);

/// Up to `wanted` rows, evenly spread after the first `count`, each with its nearest `count` among
/// at least half of the rows before it. The points must be in random order, and in lengths.
[[nodiscard]] Conditioning condition(MatrixView points, Index wanted, Index count);

}  // namespace barynet
