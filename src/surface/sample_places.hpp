#pragma once

#include "barynet/geometry/sample_index.hpp"

namespace barynet {

/// Tells which points are among the samples that this rank holds.
class SamplePlaces {
 public:
  /// The index must outlive this.
  explicit SamplePlaces(const SampleIndex& index);
  [[nodiscard]] std::vector<bool> contain(MatrixView points) const;

 private:
  /// Calls `visit(row, place)` with each point's first place in the table.
  template <class Visit>
  void in_blocks(MatrixView points, const Visit& visit) const;

  const SampleIndex* index_;
  Buffer<Slot> table_;  // Open addressing, by the points' hashes
};

}  // namespace barynet
