#pragma once

#include "barynet/geometry/tangent_planes.hpp"
#include "barynet/parallel/workspace.hpp"

namespace barynet {

/// Queries that are outside the hull of this rank's samples, each with a plane that shows it.
struct PartedQueries {
  std::vector<std::uint32_t> queries;  ///< Where each stands in the batch
  Matrix planes;

  /// Leaves the others empty.
  void take(PartedQueries& others);
  /// Moves them all to the piece, as outside rows that await their near faces. Those that another
  /// rank's samples refute join `deferred` instead. Collective over the samples' peers.
  void conclude(DistributedSamples& samples, bool leave_out, SparseWeights& piece,
                std::vector<Deferred>& deferred);
};

/// A query that is to get its near face needs no nearest point of the hull, only to be known as
/// outside. This keeps those from one thread's finder for which that is quick to show.
class OutsideScreen {
 public:
  OutsideScreen(const DistributedSamples& samples, SimplexFinder& finder, bool leave_out)
      : index_(samples.index()),
        space_(leave_out ? nullptr : samples.surroundings().space.get()),
        finder_(finder),
        leave_out_(leave_out),
        tangents_(samples.index(), samples.surroundings(), leave_out) {}

  /// Whether there can be anything to gain.
  [[nodiscard]] static bool suits(const DistributedSamples& samples, const QueryRun& queries);

  /// As `SimplexFinder::find`, with a third place for a query to go. `deferred` must be empty.
  void find(const OrderedQueries& queries, Share share, SparseWeights& found,
            std::vector<Deferred>& deferred, PartedQueries& parted);

 private:
  const SampleIndex& index_;
  SpaceSource* space_;
  SimplexFinder& finder_;
  bool leave_out_;
  TangentPlanes tangents_;
};

}  // namespace barynet
