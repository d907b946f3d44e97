#pragma once

#include <functional>

#include "faces.hpp"

namespace barynet {

/// What hints at the size of the error at some queries: a row for each, continuous in the query. It
/// holds the lengths, in search coordinates, and then the sizes for one target after another. A
/// target whose scatter is missing has none there.
namespace clue {

enum Length : Index {
  spread,  ///< √Σ |λ| |x − q|², whose square the error of a smooth target grows with
  gap,  ///< Σ |λ| |x − q|, which that of a rough one does. Missing if the query gets no value
  beyond,   ///< From the foot to the query
  spacing,  ///< The mean radius of the vertices' stencils, or 0 if they have none
  lengths
};

enum Size : Index {
  scatter,   ///< Of the vertices' values about their mean
  range,     ///< Of the values in the vertices' stencils
  residual,  ///< What planes through those stencils leave
  doubt,     ///< What the polynomials that the result rests on leave, or an estimator's deviation
  sizes
};

[[nodiscard]] constexpr Index column(Index target, Index size = 0) {
  return lengths + target * sizes + size;
}

}  // namespace clue

/// Takes the clues at the queries that stand at these places in the batch.
using ClueSink = std::function<void(std::span<const std::uint32_t> queries, MatrixView clues)>;

/// What polynomials through some stencils' centres leave. It is missing where they are
/// undetermined.
struct StencilFits {
  enum Column : Index { radius, first_range, first_residual };

  [[nodiscard]] double range(Index stencil, Index target) const {
    return table(stencil, first_range + 2 * target);
  }
  [[nodiscard]] double residual(Index stencil, Index target) const {
    return table(stencil, first_residual + 2 * target);
  }

  Matrix table;  ///< For each stencil, its radius and then a pair of columns for each target
};
/// How stencils are fitted.
struct FitRules {
  int degree;
  bool on_sphere = false;
  /// Whether residuals are measured as a patch's are. That would not make the linear interpolant's
  /// intervals any better, and would double the time of its planes.
  bool splines = degree > 1;
};
/// The stencils have no uses. Each target's fit passes over the samples at which it is missing.
[[nodiscard]] StencilFits fit_stencils(FitRules rules, MatrixView points, MatrixView values,
                                       const Stencils& stencils);

/// The samples in a plane's stencil.
[[nodiscard]] Index plane_stencil(Index dimension);
/// The same for planes through stencils that the finder has found.
[[nodiscard]] StencilFits fit_planes(const StencilFinder& finder, const Stencils& stencils);

/// The clues to the linear interpolant's error. Collective.
[[nodiscard]] Matrix find_clues(StencilFinder& finder, const Faces& faces);

}  // namespace barynet
