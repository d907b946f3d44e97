#pragma once

#include <string>
#include <vector>

#include "barynet/core/matrix.hpp"
#include "barynet/parallel/decomposition.hpp"

namespace barynet {

/// Each input's standard deviation, the same to the last bit for any row order and rank count.
/// No coordinate may be missing. Collective.
[[nodiscard]] std::vector<double> spreads(const Communicator& communicator, MatrixView points);
/// The same, given the box around all ranks' points.
[[nodiscard]] std::vector<double> spreads(const Communicator& communicator, MatrixView points,
                                          const Box& box);

/// Multipliers that give every varying input a standard deviation of 1.
[[nodiscard]] std::vector<double> standard_multipliers(std::span<const double> spreads);

struct Subsample {
  Matrix points;
  Matrix values;
};

/// About `wanted` distinct rows, chosen and ordered by their contents alone, on every rank.
/// Collective.
[[nodiscard]] Subsample shared_subsample(const Communicator& communicator, MatrixView points,
                                         MatrixView values, Index wanted);

struct ScaleChoice {
  std::vector<double> multipliers;
  std::string reason;  ///< A line for the log
};

/// What `--scale auto` comes to. It divides each input by the spread of its bulk if those differ
/// widely and a cheap stand-in for the model then predicts left-out samples clearly better.
/// Collective.
[[nodiscard]] ScaleChoice choose_scales(const Communicator& communicator, MatrixView points,
                                        MatrixView values);

}  // namespace barynet
