#pragma once

#include <functional>
#include <optional>

#include "far_samples.hpp"
#include "stencil_finder.hpp"

namespace barynet {

/// A least-squares plane, as the linear map from some samples' values to its gradient.
struct SlopeFit {
  std::vector<Slot> slots;
  Index near = 0;   ///< How many slots come before the far corners, if there are any
  Matrix map;       ///< A row for each axis, a column for each slot
  MatrixView axes;  ///< Orthonormal rows of the span in which it holds; none if that is everything

  /// The slots' weights in the plane's rise along this step.
  void weigh(const double* step, std::vector<double>& weights) const;
  /// Whether the step lies in the span, so that the rise is exact for an affine target.
  [[nodiscard]] bool reaches(const double* step) const;
  /// The gradient of the plane through these values, one for each slot.
  [[nodiscard]] std::vector<double> slope_of(std::span<const double> values) const;
  /// The gradient of each target, in a row.
  [[nodiscard]] Matrix slopes(MatrixView values) const;
  /// The standard deviation of a target about its plane, over the near slots.
  [[nodiscard]] double scatter(MatrixView points, MatrixView values, Index target,
                               const double* slope) const;
};

/// The target's slope around a sample, from enough neighbours that no thin simplex or lone line of
/// samples can tip it.
class Slopes {
 public:
  /// Above this many dimensions no neighbours are near, and all samples share one fit.
  static constexpr Index most_local_dimensions = 32;

  using Visitor = std::function<void(const SlopeFit&, std::span<const Use>)>;

  /// Visits each vertex of these rows once, with the fit around it. Collective.
  void visit(StencilFinder& finder, std::span<const std::uint32_t> rows, const SparseWeights& piece,
             const Visitor& visitor);
  /// The share of its row that a visited use has.
  [[nodiscard]] static double share(const SparseWeights& piece, const Use& use) {
    return piece.points.columns() > most_local_dimensions ? 1 : piece.weights[use.place];
  }

  /// About how many samples a fit takes.
  [[nodiscard]] static Index stencil(Index dimension) { return 3 * (dimension + 1); }

 private:
  void visit_shared(StencilFinder& finder, std::span<const Use> uses, const SparseWeights& piece,
                    const Visitor& visitor);
  std::vector<Slot> corner_slots(StencilFinder& finder);

  std::optional<FarSamples> corners_;
  std::optional<FarSamples> scattered_;
  std::optional<SlopeFit> shared_;
};

}  // namespace barynet
