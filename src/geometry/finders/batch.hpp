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
  bool finds_hull_faces = true;  ///< For the rows in hand
  SparseWeights* found = nullptr;
  std::vector<Deferred>* deferred = nullptr;
  std::vector<Index> deferred_rows{};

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

inline void swap_rows(SparseWeights& found, Index a, Index b) {
  const auto swap = [&](auto* rows, Index width) {
    std::swap_ranges(rows + a * width, rows + (a + 1) * width, rows + b * width);
  };
  if (a == b) return;
  swap(found.points.data(), found.points.columns());
  swap(found.queries.data(), 1);
  swap(found.status.data(), 1);
  swap(found.slots.data(), found.width);
  swap(found.weights.data(), found.width);
}

}  // namespace barynet
