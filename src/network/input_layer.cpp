#include "input_layer.hpp"

#include "barynet/parallel/local_bases.hpp"

namespace barynet {

void input_weights(DistributedSamples& samples, MatrixView queries, const ModelOptions& options,
                   const WeightSink& sink, bool leave_out) {
  const SiteRules rules{leave_out, input_extrapolates(options), uses_near_faces(options.outside)};
  switch (options.basis) {
    case Basis::delaunay:
      return delaunay_weights(samples, queries, sink, rules);
    case Basis::nearest:
      return nearest_basis(samples, queries, sink, rules);
    case Basis::patch:
      return patch_basis(samples, queries, sink, rules);
    case Basis::cover:
      return cover_basis(samples, queries, sink, rules);
  }
}

}  // namespace barynet
