// The part of `Mesh` that answers many queries, a vector of them in each triangle.
#include <numeric>

#include "barynet/geometry/mesh.hpp"
#include "barynet/geometry/predicates.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "mesh/sweep.cpp"
#include <hwy/foreach_target.h>

#include "sweep-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace barynet::HWY_NAMESPACE {

/// Where a sweep stalls, the locator finds the next query.
class PlaneTerrain {
 public:
  static constexpr int dimension = 2;
  using Cursors = std::array<Mesh::Cursor, stretches>;

  PlaneTerrain(const Mesh& mesh, bool projects, Mesh::Cursor& cursor, Cursors& cursors)
      : mesh_(mesh), projects_(projects), cursor_(cursor), cursors_(cursors) {}

  [[nodiscard]] const Triangulation::Triangle& simplex(Mesh::Id id) const { return triangles_[id]; }
  [[nodiscard]] std::int32_t grade(Mesh::Id id) const { return grades_[id]; }
  [[nodiscard]] const double* point(Mesh::Id vertex) const { return points_ + 2 * Index{vertex}; }
  [[nodiscard]] Slot slot_of(Mesh::Id vertex) const {
    return slots_ != nullptr ? slots_[vertex] : vertex;
  }
  HWY_INLINE void expect(Mesh::Id id) const {
    __builtin_prefetch(triangles_ + id);
    __builtin_prefetch(&triangles_[id].links[2]);
    __builtin_prefetch(grades_ + id);
  }

  void begin(Stretch& at) const {
    cursors_[at.number] = cursor_;
    at.simplex = cursor_[0];
  }
  void end(const Stretch& at) const {
    cursor_ = cursors_[at.number];
    cursor_[0] = at.simplex;
  }

  template <class Sweep>
  HWY_NOINLINE void recover(Sweep& sweep, Stretch& at) const {
    Mesh::Cursor& cursor = cursors_[at.number];
    cursor[0] = at.simplex;
    const auto face = mesh_.find(sweep.query(at.row), cursor, projects_);
    at.simplex = cursor[0];
    // After one long walk, the next is likely to be long too.
    at.idle_steps = at.idle_steps > Sweep::longest_walk ? Sweep::longest_walk - 1 : 0;
    if (face) return sweep.answer(at, face->vertices, face->weights, face->status);
    sweep.leave(at);
    if (grades_[at.simplex] > Mesh::first_ghost) return;
    // The next queries beyond the same edge would fare no better.
    const Triangulation::Triangle& outer = triangles_[at.simplex];
    const int far = outer.corner_of(mesh_.triangulation().ghost());
    const double* a = point(outer.vertices[Triangulation::next(far)]);
    const double* b = point(outer.vertices[Triangulation::previous(far)]);
    while (at.row < at.end && orientation(sweep.query(at.row), a, b) > 0) sweep.leave(at);
  }

 private:
  const Mesh& mesh_;
  bool projects_;
  Mesh::Cursor& cursor_;
  Cursors& cursors_;
  const Triangulation::Triangle* triangles_ = mesh_.triangulation().triangles().data();
  const double* points_ = mesh_.triangulation().point(0);
  const std::int32_t* grades_ = mesh_.grades().data();
  const Slot* slots_ = mesh_.slots().empty() ? nullptr : mesh_.slots().data();
};

template <class Writer>
void sweep_plane(const Mesh& mesh, const double* queries, Index first, Index last,
                 const Writer& writer, Mesh::Cursor& cursor, Mesh::Rows& left) {
  if (mesh.triangulation().size() == 0) {
    left.resize(last - first);
    return std::iota(left.begin(), left.end(), first);
  }
  PlaneTerrain::Cursors cursors;
  PlaneTerrain terrain(mesh, Writer::keeps_faces, cursor, cursors);
  Sweep(terrain, queries, writer).run(first, last, left);
}

void plane_weights(const Mesh& mesh, SparseWeights& found, Index first, Index last,
                   Mesh::Cursor& cursor, Mesh::Rows& left) {
  sweep_plane(mesh, found.points.data(), first, last, WeightWriter{found}, cursor, left);
}

void plane_values(const Mesh& mesh, const double* queries, Index first, Index last,
                  const LinearField& field, Mesh::Rows& left) {
  Mesh::Cursor cursor{};
  sweep_plane(mesh, queries, first, last, ValueWriter{field}, cursor, left);
}

}  // namespace barynet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace barynet {

HWY_EXPORT(plane_weights);
HWY_EXPORT(plane_values);

void Mesh::weigh(SparseWeights& found, Index first, Index last, Cursor& cursor, Rows& left) const {
  assert(found.width == 3 && last <= found.rows());
  HWY_DYNAMIC_DISPATCH(plane_weights)(*this, found, first, last, cursor, left);
}

void Mesh::interpolate(MatrixView queries, Index first, Index last, const LinearField& field,
                       Rows& left) const {
  assert(queries.columns() == 2 && last <= queries.rows());
  HWY_DYNAMIC_DISPATCH(plane_values)(*this, queries.data(), first, last, field, left);
}

}  // namespace barynet
#endif
