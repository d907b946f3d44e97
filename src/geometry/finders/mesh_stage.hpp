#pragma once

#include "barynet/geometry/mesh_source.hpp"
#include "batch.hpp"

namespace barynet {

/// Answers from a finished triangulation once there is one, and until then counts the work that it
/// would have saved. Only the plane has one.
class MeshStage {
 public:
  explicit MeshStage(Batch& batch) : batch_(batch) {}

  /// Answers the rows from `first` on, but for those `left`. Returns false if it has no mesh.
  bool answer_rest(const Mesh* given, Index first) {
    if (source() == nullptr || batch_.leave_out) return false;
    const Mesh* whole = source()->whole_if_due();
    if (whole == nullptr && given == nullptr) return false;
    Mesh::Cursor fresh{};
    const Index last = batch_.found->rows();
    (whole != nullptr ? whole : given)
        ->weigh(*batch_.found, first, last, batch_.finds_hull_faces,
                whole != nullptr ? cursor_ : fresh, left_);
    batch_.stages.count(Stage::mesh, last - first - size_of(left_));
    if (whole == nullptr) count_queries(size_of(left_));
    return true;
  }
  [[nodiscard]] const Mesh::Rows& left() const { return left_; }

  /// Returns whether it could.
  bool answer_singly(Index row) {
    const Mesh* mesh = source() != nullptr ? source()->whole_if_due() : nullptr;
    if (mesh == nullptr) return false;
    if (!batch_.leave_out) return answer(*mesh, row, cursor_);
    const Mesh::Id vertex = mesh->vertex_at(batch_.query<2>(row), cursor_);
    if (!mesh->is_complete() || vertex == Triangulation::none || mesh->is_by_flat(vertex))
      return false;
    Mesh::Cursor fresh{};
    return answer(mesh->without(vertex), row, fresh);
  }

  void count_queries(Index count) {
    if (source() != nullptr && !batch_.leave_out) source()->count_queries(count);
  }
  void count_search(Index leaves) {
    if (source() != nullptr) source()->count_search(leaves, batch_.leave_out);
  }

 private:
  [[nodiscard]] MeshSource* source() const {
    return batch_.stages.uses(Stage::mesh) ? batch_.surroundings.meshes.get() : nullptr;
  }

  bool answer(const Mesh& mesh, Index row, Mesh::Cursor& cursor) {
    auto face = mesh.find(batch_.query<2>(row), cursor, true);
    if (!face) return false;
    for (Slot& vertex : face->vertices) vertex = mesh.slot_of(vertex);
    batch_.found->set(row, face->vertices, face->weights);
    batch_.found->status[row] = face->status;
    batch_.stages.count(Stage::mesh);
    return true;
  }

  Batch& batch_;
  Mesh::Cursor cursor_{};  // In the whole mesh
  Mesh::Rows left_;
};

}  // namespace barynet
