#pragma once

#include <memory>

#include "barynet/network/model.hpp"

namespace barynet {

/// A sparse matrix, spread over ranks, that takes values at the samples to values at the queries.
/// It serves many fields on the same points for the cost of one search.
class Operator {
 public:
  /// From this rank's points and queries alone, so no limiter holds back a degree above 1.
  /// Collective.
  Operator(const Ranks& communicator, MatrixView points, MatrixView queries,
           const ModelOptions& options = {});
  /// From a prediction's weights. This rank gave the model `samples` rows. Collective.
  Operator(const Ranks& communicator, SampleWeights weights, Index samples);
  /// For one process.
  Operator(MatrixView points, MatrixView queries, const ModelOptions& options = {})
      : Operator(Ranks(), points, queries, options) {}
  Operator(Operator&&) noexcept;
  Operator& operator=(Operator&&) noexcept;
  ~Operator();

  /// This rank's counts.
  [[nodiscard]] Index samples() const;
  [[nodiscard]] Index queries() const;

  /// Sets a row of `out` for each query, from a row of `values` for each sample. A query without
  /// weights gets NaN. Collective.
  void apply(MatrixView values, std::span<double> out) const;
  [[nodiscard]] Matrix apply(MatrixView values) const;

  /// The transpose, which carries loads at the queries back to the samples and keeps their total.
  /// Collective.
  void apply_transpose(MatrixView loads, std::span<double> out) const;
  [[nodiscard]] Matrix apply_transpose(MatrixView loads) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace barynet
