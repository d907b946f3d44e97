#pragma once

#include <atomic>
#include <mutex>

#include "barynet/geometry/simplex_finder.hpp"

namespace barynet {

class SpaceMesh;
struct Tetrahedra;

/// Triangulates samples in space when that will cost less than the searches that it saves, as it
/// soon does on a surface. The work is counted and never timed, so that a run can be repeated
/// exactly. Any number of threads may call it at once.
class SpaceSource {
 public:
  /// Both must outlive this, and the index must hold all samples. About so many queries are
  /// expected, or 0 if that is unknown.
  SpaceSource(const SampleIndex& index, const Surroundings& surroundings, Index expected = 0);
  ~SpaceSource();

  /// The mesh, unless it would take over this many nanoseconds or be far too large. Else null.
  const Tetrahedra* build(double budget);
  /// The mesh if it exists, or if the searches so far show that it will pay on this many threads.
  /// Else null. At least `ahead` more queries will come.
  [[nodiscard]] const Tetrahedra* mesh_if_due(Index ahead, Index threads);
  /// Expects so many more queries, and returns `swept_mesh`, for which so many may be worth
  /// building it.
  [[nodiscard]] const SpaceMesh* for_batch(Index queries);
  /// The mesh, if it exists and the queries are dense enough to sweep it. Else null.
  [[nodiscard]] const SpaceMesh* swept_mesh();
  /// Counts queries that were answered without it, and the nanoseconds of their searches.
  void count(Index queries, Index work);

 private:
  const SampleIndex& index_;
  const Surroundings& surroundings_;
  std::atomic<Index> expected_;
  std::atomic<Index> begun_ = 0;  // Those of them that have come in a batch
  std::mutex building_;
  std::unique_ptr<const Tetrahedra> mesh_;
  std::once_flag grading_;
  std::unique_ptr<const SpaceMesh> swept_;
  std::atomic<bool> is_built_ = false;
  std::atomic<double> cost_;  // Of building it, as far as is known
  std::atomic<Index> counted_ = 0;
  std::atomic<Index> work_ = 0;
};

}  // namespace barynet
