#pragma once

#include "barynet/surface/weight_sums.hpp"
#include "faces.hpp"
#include "slopes.hpp"

namespace barynet {

/// Continues the surface from an outside query's foot, along the slopes at its face's vertices. A
/// rise stops growing where the slope is too uncertain to carry it further.
class Extrapolation {
 public:
  struct Rules {
    bool bounded;  ///< Whether to set the error bound
    bool limited;
  };

  /// `off_span` marks, if not empty, queries off the samples' span.
  Extrapolation(StencilFinder& finder, Slopes& slopes, Rules rules,
                std::span<const Status> off_span, Prediction& result);

  /// Adds to the outside rows' values and, if not null, weights. With those, all targets share the
  /// strictest limit. Collective.
  void add_rises(const Faces& faces, WeightSums* weights);

  /// If the result has gradients: those of a row's rise, as only its query or its foot moves.
  [[nodiscard]] const double* by_query(Index row, Index target) const {
    return by_query_.row(row).data() + target * finder_.points().columns();
  }
  [[nodiscard]] const double* by_foot(Index row, Index target) const {
    return by_foot_.row(row).data() + target * finder_.points().columns();
  }

 private:
  /// For each target, the largest norm that the weights of a rise may have.
  [[nodiscard]] std::vector<double> leeways(const SlopeFit& fit, MatrixView slopes) const;
  void continue_along(const Faces& faces, const SlopeFit& fit, std::span<const Use> uses,
                      WeightSums* weights);
  void set_bounds(const Faces& faces, std::span<const std::uint32_t> rows);

  StencilFinder& finder_;
  Slopes& slopes_;
  Rules rules_;
  std::span<const Status> off_span_;
  Prediction& result_;

  // By row of the part at hand.
  WeightSums linear_;  // The weights at degree 1, for the bound
  std::vector<bool> unbounded_;
  Matrix by_query_;
  Matrix by_foot_;
};

}  // namespace barynet
