#pragma once

#include "barynet/geometry/dimension.hpp"
#include "barynet/geometry/near_face.hpp"
#include "barynet/geometry/simplex_finder.hpp"

namespace barynet {

/// What a finder's stages share: the samples, and the rows that they must answer or defer.
struct Batch {
  const SampleIndex& index;
  const Surroundings& surroundings;
  Stages stages{};
  bool leave_out = false;
  bool finds_hull_faces = true;
  SparseWeights* found = nullptr;
  std::vector<Deferred>* deferred = nullptr;
  std::vector<Index> deferred_rows{};
  /// A query beyond this may have no reach, and then keeps the face of the hull's nearest point.
  Box has_near_face = surroundings.extent.widened(surely_near);

  template <int D = any_dimension>
  [[nodiscard]] const double* query(Index row) const {
    return found->points.data() + row * Dimension<D>(found->points.columns());
  }
  void defer(Index row) {
    deferred->push_back({found->queries[row]});
    deferred_rows.push_back(row);
    found->status[row] = Status::missing_coordinate;  // Until the row goes, it has no face.
  }
  [[nodiscard]] bool was_deferred(Index row) const {
    return !deferred_rows.empty() && deferred_rows.back() == row;
  }
};

}  // namespace barynet
