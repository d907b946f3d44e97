#pragma once

#include <vector>

#include "barynet/geometry/sample_index.hpp"
#include "barynet/geometry/sparse_weights.hpp"

namespace barynet {

/// The tilt that breaks ties shears a long simplex by this much.
inline constexpr double twin_distance = tilt_squared_norm;

/// A query within rounding of a face is put on it. Where a vertex has a *twin*, a sample that a
/// ball as wide as the samples' box hardly tells from it, that can pass over whole simplices, and
/// the answer depends on the way to it. A search from the nearest samples, in the precise
/// arithmetic, settles such a query.
class TwinCheck {
 public:
  /// The index must outlive this.
  explicit TwinCheck(const SampleIndex& index) : index_(index) {}

  /// The first row from `row` on that needs that search, or the number of rows.
  [[nodiscard]] Index next_doubtful(const SparseWeights& found, Index row);

 private:
  [[nodiscard]] bool may_have_twin(Slot slot);

  enum class Twin : std::uint8_t { unknown, none, found };
  const SampleIndex& index_;
  std::vector<Twin> twins_;  // By slot, once a query has been on a face
};

}  // namespace barynet
