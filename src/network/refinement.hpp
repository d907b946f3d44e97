#pragma once

#include "barynet/network/options.hpp"
#include "patch_blend.hpp"
#include "slopes.hpp"

namespace barynet {

/// What goes beyond the sum of a simplex's channels: higher degrees, extrapolation and gradients.
/// One serves one batch of queries.
class Refinement {
 public:
  struct Rules {
    Basis basis;
    int degree;
    Outside outside;
    bool bounded;  ///< Whether the error bound holds for these gains
  };

  /// Gradients are found if `result` has columns for them, and the final weights go to `sink`
  /// unless that is empty. `off_span` marks, if not empty, queries off the samples' span.
  Refinement(StencilFinder& finder, Slopes& slopes, Rules rules, std::span<const Status> off_span,
             Prediction& result, const RowSink& sink);

  /// Alters the piece's rows of the result, which hold the linear interpolant. Collective.
  void apply(const SparseWeights& piece);

  /// How many queries got less than the full degree.
  [[nodiscard]] Index lowered() const { return lowered_; }

 private:
  void apply_part(const SparseWeights& piece);
  [[nodiscard]] bool extrapolates(const Footing& footing, Index row) const;
  [[nodiscard]] Buffer<Use> slope_uses(const Footing& footing) const;
  void continue_along(const Footing& footing, const SlopeFit& fit, std::span<const Use> uses);
  void extrapolate(const Footing& footing);
  void bound_extrapolation(const Footing& footing);
  void start_gradients(const Footing& footing);
  void finish_gradients(const Footing& footing);

  StencilFinder& finder_;
  Slopes& slopes_;
  Rules rules_;
  std::span<const Status> off_span_;
  Prediction& result_;
  const RowSink& sink_;
  bool wants_gradients_;
  PatchBlend patches_;
  Index lowered_ = 0;

  // By row of the part at hand.
  WeightSums onward_;  // The weights of the rise from the foot to the query
  WeightSums weights_;
  std::vector<bool> unreached_;
  Matrix gradients_;
  Matrix fitted_;  // The vertices' slopes, blended
  Matrix twists_;  // How the rise to the query varies along the face
};

}  // namespace barynet
