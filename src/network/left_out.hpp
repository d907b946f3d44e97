#pragma once

#include "input_layer.hpp"
#include "stencil_finder.hpp"

namespace barynet {

/// Tells whether a point is one of the samples that this rank holds.
class SamplePlaces {
 public:
  /// The index must outlive this.
  explicit SamplePlaces(const SampleIndex& index);
  [[nodiscard]] bool contains(std::span<const double> point) const;

 private:
  const SampleIndex* index_;
  std::vector<Slot> table_;  // Open addressing, by the points' hashes
};

/// As `input_weights`, but a query at a sample is answered without it, and the finder is told which
/// kind each piece holds. Each query must be on the rank that `route` picks, or at a sample that is
/// held here. Collective.
void left_out_weights(StencilFinder& finder, const SamplePlaces& places, MatrixView queries,
                      const ModelOptions& options, const WeightSink& sink);

}  // namespace barynet
