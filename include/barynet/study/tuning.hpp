#pragma once

#include <vector>

#include "barynet/network/training.hpp"
#include "barynet/study/error_tally.hpp"

namespace barynet {

/// The options that `tune` must leave as they are.
struct Held {
  bool scale = false;
  bool degree = false;
  bool outside = false;
  bool channels = false;
  bool basis = false;
  bool log = false;
};

struct Tuning {
  ModelOptions options;
  /// For each target, the error at the held-out rows under the given and the chosen options.
  std::vector<ErrorSummary> before;
  std::vector<ErrorSummary> after;
  Index searched_rows = 0;
  Index held_out_rows = 0;
  /// Likewise `Model::expected_rmse` where the errors were judged. Empty if they were judged as the
  /// samples lie, or if those options have no such estimate.
  std::vector<double> expected_before{};
  std::vector<double> expected_after{};
};

/// Chooses between kriging and simplices and, for those, the scale, the degree, the outside rule
/// and the number of channels, by cross-validation. A held scale or degree keeps the basis too. An
/// option changes from `given` only if that clearly lowers the error where all ranks' `queries`
/// are. Without any, that is all over the hull in up to three dimensions, and else where the
/// samples are. Collective.
[[nodiscard]] Tuning tune(const Ranks& communicator, Samples samples,
                          const ModelOptions& given = {}, Held held = {},
                          Reporter& reporter = Reporter::silent(), MatrixView queries = {});

}  // namespace barynet
