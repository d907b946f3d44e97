#pragma once

#include "barynet/network/options.hpp"
#include "barynet/parallel/delaunay_weights.hpp"

namespace barynet {

/// Shares each query among the channels by the options' basis, as `delaunay_weights` does for its
/// own. Collective.
void input_weights(DistributedSamples& samples, MatrixView queries, const ModelOptions& options,
                   const WeightSink& sink, bool leave_out = false);

/// The outside rule for work that needs a value at every point.
[[nodiscard]] inline Outside reaching(Outside rule) {
  return rule == Outside::nan ? Outside::near : rule;
}

[[nodiscard]] inline bool uses_near_faces(Outside rule) {
  return rule == Outside::near || rule == Outside::extrapolate;
}

/// Whether those weights already continue beyond the hull, where they keep their error bound.
[[nodiscard]] inline bool input_extrapolates(const ModelOptions& options) {
  return options.basis != Basis::delaunay && options.outside == Outside::extrapolate;
}

}  // namespace barynet
