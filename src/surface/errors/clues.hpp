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
  std::vector<double> radii;
  Matrix ranges;
  Matrix residuals;
};
/// The stencils have no uses. Each target's fit passes over the samples at which it is missing.
[[nodiscard]] StencilFits fit_stencils(int degree, MatrixView points, MatrixView values,
                                       const Stencils& stencils, bool on_sphere = false);

/// The clues to the linear interpolant's error. Collective.
[[nodiscard]] Matrix find_clues(StencilFinder& finder, const Faces& faces);

}  // namespace barynet
