#pragma once

#include "barynet/core/threads.hpp"
#include "barynet/geometry/space_source.hpp"
#include "index/tree_pricer.hpp"
#include "solver/face_solver.hpp"
#include "solver_stage.hpp"
#include "space/walk.hpp"

namespace barynet {

/// What `MeshStage` is to the plane, this is to space.
class SpaceStage {
 public:
  SpaceStage(Batch& batch, SolverStage& solver) : batch_(batch), solver_(solver) {}

  /// Answers the rows from `first` on, unless it has no mesh. So many of the batch's queries
  /// remain.
  bool answer_rest(Index first, Index ahead) {
    if (source() == nullptr) return false;
    work_before_ = work();
    const Tetrahedra* mesh = source()->mesh_if_due(ahead, threads_);
    if (mesh == nullptr) return false;
    const Box box = Box::around(batch_.found->points);
    const bool projects = batch_.finds_hull_faces ||
                          !batch_.has_near_face.contains(box.lower.data()) ||
                          !batch_.has_near_face.contains(box.upper.data());
    walk_to_queries(*mesh, batch_.surroundings.resolution, projects, *batch_.found, first, left_);
    batch_.stages.count(Stage::mesh, batch_.found->rows() - first - size_of(left_));
    for (const auto& [row, guess] : left_) solver_.answer(row, guess);
    return true;
  }

  /// Those that were answered since it declined to.
  void count_queries(Index count) {
    if (source() != nullptr) source()->count(count, work() - work_before_);
  }

 private:
  static Index work() {
    constexpr Index cost_of_leaf = 150;
    return solving_work() + cost_of_leaf * leaves_priced();
  }

  [[nodiscard]] SpaceSource* source() const {
    return batch_.stages.uses(Stage::mesh) && !batch_.leave_out ? batch_.surroundings.space.get()
                                                                : nullptr;
  }

  Batch& batch_;
  SolverStage& solver_;
  Index threads_ = thread_count();
  Index work_before_ = 0;
  std::vector<LeftRow> left_;
};

}  // namespace barynet
