#pragma once

#include <cmath>
#include <memory>
#include <span>
#include <vector>

#include "barynet/geometry/sample_index.hpp"
#include "barynet/geometry/sparse_weights.hpp"

namespace barynet {

// The near face of a query q outside the hull has the convex weights λ that minimise
// 2R |Σ λx − q| + Σ λ |x − q|². It is the Delaunay face on which an empty ball rests once its
// centre has moved the reach R away from q. With no limit on R it holds the hull's nearest point,
// and may be so long that it ignores the samples beside the query.

/// On a line the hull's nearest point is a sample. Above eight dimensions its face is no longer
/// than the others, and in cross-validation on real data a reach gained nothing.
[[nodiscard]] inline bool has_near_faces(Index dimension) {
  return dimension > 1 && dimension <= 8;
}

/// The reach, from the squared distance to the query's (d + 1)-th nearest sample. In 2-D and 3-D,
/// three times that distance leaves the faces of an even mesh as they are. Balls grow with the
/// dimension, and so must the reach if it is to cost no accuracy on real data. A million widths of
/// the samples' box away, squares cannot tell samples apart, and the nearest point is as good.
[[nodiscard]] inline double near_reach(Index dimension, double squared_distance) {
  const auto growth = static_cast<double>(std::max<Index>(1, dimension - 2));
  return squared_distance < 0x1p40 ? 3 * growth * growth * std::sqrt(squared_distance) : infinity;
}

/// A query within so many widths of the samples' box surely has a reach.
inline constexpr double surely_near = 0x1p16;

/// A query this far beyond the hull is surely outside: far more than the few roundings within which
/// it would count as inside.
[[nodiscard]] inline double outside_clearance(std::span<const double> rounding) {
  return 0x1p-30 + 1024 * std::ranges::max(rounding);
}

struct NearFace {
  std::vector<Slot> vertices;  ///< In the order of their coordinates
  std::vector<double> weights;
  std::vector<double> centre;  ///< Of the ball, which must hold no sample
};

/// Finds a query's near face among a few samples.
class NearSolver {
 public:
  /// The index must outlive the solver.
  [[nodiscard]] static std::unique_ptr<NearSolver> make(const SampleIndex& index);
  virtual ~NearSolver() = default;

  /// Tries the vertices that `face` has first.
  virtual void solve(const double* query, double reach, std::span<const Slot> samples,
                     NearFace& face) = 0;
};

/// The tilt takes up to |w|² (2r)² off the power of a sample on a ball of radius r. So a sample
/// that is farther from the centre by this share of the square lies outside it.
inline constexpr double tilt_lead = 5 * tilt_squared_norm;

/// A ball may rest on a whole ring, as over the open end of a pipe. Among fewer samples than this,
/// the tilt chooses the face. Among more, that would take too long, and the first that a search for
/// the query alone finds stands.
inline constexpr Index longest_tie = 384;

/// Lists the held samples that may be among the nearest to some point of a box, in 2-D and 3-D. A
/// `contest` has rows for the box's two ends, and then for the samples nearest to each of its
/// corners, as many as count as nearest. False if they are over `most`.
bool list_contenders(const SampleIndex& index, MatrixView contest, Index most,
                     std::vector<Slot>& slots);

/// The near faces that an index has all the samples for. Without either member, it has for all.
struct Coverage {
  const Region* balls = nullptr;  ///< Those whose balls lie in here
  const Box* centres = nullptr;   ///< Those whose balls' centres do

  [[nodiscard]] bool covers(const double* centre, double radius) const {
    return (balls == nullptr || balls->contains(centre, radius)) &&
           (centres == nullptr || centres->contains(centre));
  }
};

/// Writes the near faces of those of these rows that can share the work with their neighbours, in
/// 2-D and 3-D, and leaves the others in `rows`.
void share_near_faces(const SampleIndex& index, Coverage coverage, SparseWeights& found,
                      std::vector<Index>& rows);

/// Likewise for rows that stand off a curve or a surface, once the index has shells. Each SIMD lane
/// takes a query down through them.
void descend_to_near_faces(const SampleIndex& index, Coverage coverage, SparseWeights& found,
                           std::vector<Index>& rows);

}  // namespace barynet
