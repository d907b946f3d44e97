#pragma once

#include "barynet/geometry/sample_index.hpp"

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

}  // namespace barynet
