#pragma once

#include <cmath>
#include <span>

#include "barynet/geometry/box.hpp"
#include "barynet/geometry/sample_index.hpp"
#include "barynet/geometry/shortlist.hpp"

namespace barynet {

/// The directions from an apex that lie within 45° of a subspace, or of a ray. The cone's
/// *neighbour* is the first sample in it that a ball meets as it grows from the apex along those.
/// That is the next node of a mesh in that direction, even if the mesh bends.
///
/// A cone is a row of doubles, so that it travels as it is: the apex, the number of axes, then
/// orthonormal axes. The subspace is orthogonal to them. With −1 for their number, the one axis is
/// the ray.
class Cone {
 public:
  /// Of 45°, and a little less, so that no lattice has nodes on the cone's side.
  static constexpr double least_squared_cosine = 0.51;

  [[nodiscard]] static Index width(Index dimension) { return dimension * (dimension + 1) + 1; }
  Cone(const double* row, Index dimension)
      : apex_(row),
        axes_(row + dimension + 1),
        count_(std::lround(row[dimension])),
        d_(dimension) {}

  /// The diameter of the ball that meets this point. Infinite outside the cone, and at its apex.
  [[nodiscard]] double score(const double* x) const;
  /// No point of the box has a lower score.
  [[nodiscard]] double least_score(const double* lower, const double* upper) const;

 private:
  const double* apex_;
  const double* axes_;
  Index count_;
  Index d_;
};

inline constexpr Slot no_neighbour = ~Slot{0};

/// Each cone's neighbour among the held samples, and its score.
[[nodiscard]] std::vector<Shortlist::Entry> cone_neighbours(const SampleIndex& index,
                                                            MatrixView cones);

}  // namespace barynet
