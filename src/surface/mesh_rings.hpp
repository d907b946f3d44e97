#pragma once

#include "barynet/basis/patches.hpp"
#include "barynet/geometry/shortlist.hpp"
#include "barynet/parallel/distributed_samples.hpp"

namespace barynet {

/// On a stretched mesh or on survey lines, a sample's nearest neighbours lie in a line or a plane,
/// and say nothing about the next. There a stencil is made of rings of the samples' *links*, which
/// lead to the next sample each way along the mesh, and is measured in the metric that makes it
/// round.
class MeshRings {
 public:
  explicit MeshRings(DistributedSamples& samples) : samples_(samples) {}

  /// Replaces each flat one among these stencils of nearest samples. Collective.
  void reshape(Stencils& stencils);

  /// For each of these samples, the next one along each of the mesh's axes, or `no_neighbour`.
  /// Collective.
  [[nodiscard]] std::vector<Slot> steps_from(std::span<const Slot> centres);

  /// Call this before the guests are dismissed.
  void forget_guests();

 private:
  /// Sets `members_` to whole rings of at least `count` samples, or to all that the links reach.
  /// Returns false if that needs links which are not known, and lists those samples as wanted.
  bool gather_rings(Slot centre, Index count);
  /// Some samples as rows of points, which on a sphere are places in the chart of the first.
  std::pair<MatrixView, std::span<const Slot>> local_points(std::span<const Slot> slots);
  /// A sample's links, or none if they are not known. It is then listed as wanted.
  std::span<const Slot> links_of(Slot slot);
  void link_wanted();
  template <int D>
  void make_round(Index stencil, Stencils& stencils);

  DistributedSamples& samples_;
  std::vector<std::uint32_t> numbers_;  // By slot: its place in `linked_`, from 1
  std::vector<Slot> linked_;            // The samples with links, then those whose links are wanted
  std::vector<Slot> links_;             // Two for each dimension
  std::vector<Slot> members_;
  std::vector<std::uint8_t> is_member_;  // By slot; all zero between calls
  std::vector<Shortlist::Entry> ranked_;
  Matrix places_;
  std::vector<Slot> place_rows_;  // 0, 1, 2, ...
};

}  // namespace barynet
