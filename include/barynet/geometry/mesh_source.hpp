#pragma once

#include <atomic>
#include <mutex>

#include "barynet/geometry/mesh.hpp"

namespace barynet {

/// Builds a mesh when that will cost less than the searches that it saves. The work is counted and
/// never timed, so that a run can be repeated exactly. Any number of threads may call it at once.
class MeshSource {
 public:
  /// Both must outlive this. About so many queries are expected, or 0 if that is unknown.
  MeshSource(const SampleIndex& index, const Surroundings& surroundings, Index expected = 0)
      : index_(index), surroundings_(surroundings), expected_(expected) {}

  /// The mesh of all samples held, whatever it costs.
  [[nodiscard]] const Mesh& whole();
  /// That mesh if it exists, or if the searches so far show that it will pay. Else null.
  [[nodiscard]] const Mesh* whole_if_due();
  /// That mesh, one of the samples around these queries, or null: whichever is cheapest.
  [[nodiscard]] std::shared_ptr<const Mesh> for_batch(MatrixView queries);

  /// Counts queries that were answered without a mesh.
  void count_queries(Index count);
  /// Counts a search by the solver, which looked into this many of the tree's leaves.
  void count_search(Index leaves, bool leave_out);

 private:
  [[nodiscard]] bool is_usable() const;
  [[nodiscard]] std::shared_ptr<const Mesh> build(const Box& part) const;
  [[nodiscard]] Box box_around(MatrixView queries) const;

  const SampleIndex& index_;
  const Surroundings& surroundings_;
  std::once_flag building_;
  std::shared_ptr<const Mesh> whole_;
  std::atomic<bool> is_built_ = false;
  std::atomic<Index> expected_;     // Queries, since the start
  std::atomic<Index> begun_ = 0;    // Those of them that have come in a batch
  std::atomic<Index> counted_ = 0;  // Those that `lost_` was spent on
  std::atomic<Index> lost_ = 0;     // Nanoseconds that the whole mesh would have saved
  std::atomic<Index> threads_ = 1;  // Which share the searches, but not the building
};

}  // namespace barynet
