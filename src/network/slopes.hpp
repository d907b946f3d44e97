#pragma once

#include <functional>
#include <optional>

#include "far_samples.hpp"
#include "stencil_finder.hpp"

namespace barynet {

/// A least-squares plane, as the linear map from some samples' values to its gradient.
struct SlopeFit {
  std::vector<Slot> slots;
  Matrix map;       ///< A row for each axis, a column for each slot
  MatrixView axes;  ///< Orthonormal rows of the span in which it holds; none if that is everything

  /// The slots' weights in the plane's rise along this step.
  void weigh(const double* step, std::vector<double>& weights) const;
  /// Whether the step lies in the span, so that the rise is exact for an affine target.
  [[nodiscard]] bool reaches(const double* step) const;
  /// One target's gradient.
  void slope(MatrixView values, Index target, double* gradient) const;
};

/// The target's slope around a sample, from enough neighbours that no thin simplex or lone line of
/// samples can tip it.
class Slopes {
 public:
  /// Above this many dimensions no neighbours are near, and all samples share one fit.
  static constexpr Index most_local_dimensions = 32;

  using Visitor = std::function<void(const SlopeFit&, std::span<const Use>)>;

  /// Visits each use once, with the fit around its centre. Collective.
  void visit(StencilFinder& finder, Buffer<Use> uses, const SparseWeights& piece,
             const Visitor& visitor);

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
