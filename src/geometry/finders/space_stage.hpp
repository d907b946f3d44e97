#pragma once

#include <ranges>

#include "barynet/core/threads.hpp"
#include "barynet/geometry/space_source.hpp"
#include "solver_stage.hpp"
#include "space/space_mesh.hpp"
#include "space/walk.hpp"

namespace barynet {

/// What `MeshStage` is to the plane, this is to space.
class SpaceStage {
 public:
  /// A vector holds so many doubles.
  SpaceStage(Batch& batch, SolverStage& solver, Index lanes)
      : batch_(batch), solver_(solver), is_narrow_(lanes < 8) {}

  /// Answers the rows from `first` on, unless it has no mesh. So many of the batch's queries
  /// remain.
  bool answer_rest(Index first, Index ahead) {
    if (source() == nullptr) return false;
    work_before_ = work();
    const Tetrahedra* mesh = source()->mesh_if_due(ahead, threads_);
    if (mesh == nullptr) return false;
    SparseWeights& found = *batch_.found;
    Index rest = first;
    if (const SpaceMesh* swept = source()->swept_mesh()) {
      swept->weigh(found, first, batch_.finds_hull_faces, cursor_, unswept_);
      rest = found.rows();
      for (const Index row : std::views::reverse(unswept_)) swap_rows(found, row, --rest);
    }
    walk_to_queries(*mesh, batch_.surroundings.resolution, batch_.finds_hull_faces, found, rest,
                    left_);
    batch_.stages.count(Stage::mesh, found.rows() - first - size_of(left_));
    for (const auto& [row, guess] : left_) solver_.answer(row, guess);
    return true;
  }

  /// Those that were answered since it declined to.
  void count_queries(Index count) {
    if (source() != nullptr) source()->count(count, work() - work_before_);
  }

 private:
  /// In nanoseconds. A lane counts for more than it costs here, since so does the walk that would
  /// replace it: where lanes are the work, walks are short.
  [[nodiscard]] Index work() const {
    constexpr Index cost_of_lane = 400, cost_of_tile = 220;
    Index lanes = 0;
    for (const Stage stage : {Stage::packets, Stage::double_packets, Stage::stretched_packets,
                              Stage::wider_packets, Stage::single_lane})
      lanes += batch_.stages.hits(stage);
    const Index sum =
        search_work() + cost_of_lane * lanes + cost_of_tile * batch_.stages.hits(Stage::tiles);
    // Searches lose more on narrow vectors than the mesh does.
    return is_narrow_ ? sum + sum / 2 : sum;
  }

  [[nodiscard]] SpaceSource* source() const {
    return batch_.stages.uses(Stage::mesh) && !batch_.leave_out ? batch_.surroundings.space.get()
                                                                : nullptr;
  }

  Batch& batch_;
  SolverStage& solver_;
  bool is_narrow_;
  Index threads_ = thread_count();
  Index work_before_ = 0;
  SpaceMesh::Id cursor_ = 0;
  SpaceMesh::Rows unswept_;
  std::vector<LeftRow> left_;
};

}  // namespace barynet
