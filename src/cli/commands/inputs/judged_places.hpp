#pragma once

#include "inputs.hpp"

namespace barynet {

/// What `validate` and `tune` open: the samples, and the queries at which the error is judged.
struct JudgedInputs {
  SampleFile samples;
  std::unique_ptr<QuerySource> queries;  ///< Null without --queries and --grid

  /// Collective.
  [[nodiscard]] static JudgedInputs open(Job& job);

  /// This rank's part of enough of the queries, drawn by their coordinates. A grid without bounds
  /// covers these points. Collective.
  [[nodiscard]] Matrix draw_queries(Job& job, MatrixView points, ModelOptions options) const;
};

}  // namespace barynet
