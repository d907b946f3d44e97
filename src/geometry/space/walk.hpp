#pragma once

#include "barynet/geometry/search.hpp"
#include "barynet/geometry/sparse_weights.hpp"
#include "tetrahedra.hpp"

namespace barynet {

/// A row on which the search might not agree with the mesh, and the samples around its query.
struct LeftRow {
  Index row;
  std::array<Slot, 4> guess;
};

/// Answers the rows from `first` on, but for those that it lists in `left`. Unless it `projects`,
/// an outside query may get any face. It is quickest where each query is near the one before.
void walk_to_queries(const Tetrahedra& mesh, const Resolution& resolution, bool projects,
                     SparseWeights& found, Index first, std::vector<LeftRow>& left);

}  // namespace barynet
