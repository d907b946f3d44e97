#pragma once

#include "barynet/surface/surface.hpp"
#include "mesh_rings.hpp"

namespace barynet {

/// A query's use of the fit around one sample.
struct Use {
  std::uint32_t row;
  Slot centre;
  std::uint32_t place;  ///< The caller's name for it
};

/// Finds the neighbours of the samples that queries use, on whichever rank they lie.
class StencilFinder {
 public:
  /// The gains are kept filled for every slot that is found.
  StencilFinder(DistributedSamples& samples, GainField& field)
      : samples_(samples), field_(field), rings_(samples) {}

  [[nodiscard]] DistributedSamples& samples() const { return samples_; }
  [[nodiscard]] MatrixView points() const { return samples_.index().points(); }
  [[nodiscard]] Index local_dimension() const { return samples_.local_dimension(); }
  [[nodiscard]] Matrix& gains() const { return field_.gains; }
  [[nodiscard]] MeshRings& rings() { return rings_; }
  /// It may be null.
  [[nodiscard]] SamplePlanes* planes() const { return field_.planes.get(); }
  [[nodiscard]] double half_range(Index target) const {
    return field_.range.upper[target] / 2 - field_.range.lower[target] / 2;
  }
  /// Whether each query is a sample, which its stencils must lack.
  [[nodiscard]] bool leaves_out() const { return leave_out_; }
  void set_leave_out(bool leave_out) { leave_out_ = leave_out; }
  /// How many samples one query may draw on.
  [[nodiscard]] Index available() const { return samples_.total_points() - Index{leave_out_}; }
  [[nodiscard]] bool is_left_out(Slot slot, const SparseWeights& piece, Index row) const {
    return leave_out_ && std::ranges::equal(points().row(slot), piece.points.row(row));
  }

  enum class Shape { nearest, as_the_mesh };

  /// Stencils of `width` samples, or all that are available. Sorts the uses into their runs.
  /// Collective, with the same width everywhere.
  [[nodiscard]] Stencils around(Buffer<Use>& uses, const SparseWeights& piece, Index width,
                                Shape shape);

  /// Stencils that follow the mesh and have no uses. Nothing is left out. Collective, likewise.
  [[nodiscard]] Stencils around_samples(std::span<const Slot> centres, Index width);

  /// The nearest samples to these places, which belong to these rows. Collective.
  [[nodiscard]] Neighbours near(MatrixView places, std::span<const std::uint32_t> rows,
                                const SparseWeights& piece, Index count);

  /// For stencils that `around` has found.
  void evaluate(const PatchRequest& request, PatchResults& results) const {
    (samples_.is_on_sphere() ? evaluate_patches_on_sphere : evaluate_patches)(request, results);
  }

  /// Call this when a piece is done.
  void forget_guests() { rings_.forget_guests(); }

 private:
  void find(std::span<const Slot> centres, Shape shape, Stencils& stencils);
  std::vector<Slot> group(Buffer<Use>& uses, Buffer<Index>& starts);

  DistributedSamples& samples_;
  GainField& field_;
  MeshRings rings_;
  bool leave_out_ = false;
  Buffer<Use> sorted_;
};

}  // namespace barynet
