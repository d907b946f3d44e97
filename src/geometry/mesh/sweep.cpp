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
  /// Long walks that followed each other, and the row after the last.
  struct Stalls {
    Index count = 0, row = 0;
  };
  struct Place {
    Mesh::Cursor cursor;
    Stalls stalls;
  };
  using Cursors = std::array<Place, stretches>;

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
    cursors_[at.number] = {cursor_, {}};
    at.simplex = cursor_[0];
  }
  void end(const Stretch& at) const {
    cursor_ = cursors_[at.number].cursor;
    cursor_[0] = at.simplex;
  }

  template <class Sweep>
  HWY_NOINLINE void recover(Sweep& sweep, Stretch& at) const {
    Mesh::Cursor& cursor = cursors_[at.number].cursor;
    cursor[0] = at.simplex;
    Stalls& stalls = cursors_[at.number].stalls;
    const bool has_stalled =
        at.idle_steps > Sweep::longest_walk || grades_[at.simplex] == Mesh::thin;
    stalls.count = has_stalled && at.row <= stalls.row + 1 ? stalls.count + 1 : 0;
    if (stalls.count >= most_stalls) {
      std::array<Mesh::Id, Locator::most_together> triangles;
      const Index count = std::min({Locator::most_together, at.end - at.row, 8 * stalls.count});
      mesh_.locator().locate_all({sweep.query(at.row), count, 2}, cursor, triangles);
      for (Index k = 0; k < count; ++k) answer(sweep, at, triangles[k]);
      stalls.count = count;
    } else {
      answer(sweep, at, mesh_.locator().locate(sweep.query(at.row), cursor));
      if (grades_[at.simplex] <= Mesh::first_ghost) pass_outside(sweep, at);
    }
    stalls.row = at.row;
    // After one long walk, the next is likely to be long too.
    at.idle_steps = at.idle_steps > Sweep::longest_walk ? Sweep::longest_walk - 1 : 0;
  }

 private:
  // After so many long walks in a row, the locator takes ever more queries at once.
  static constexpr Index most_stalls = 4;

  template <class Sweep>
  HWY_INLINE void answer(Sweep& sweep, Stretch& at, Mesh::Id triangle) const {
    at.simplex = triangle;
    if (grades_[triangle] <= Mesh::first_ghost && dismisses(sweep, at)) return;
    const auto face = mesh_.find_in(at.simplex, sweep.query(at.row), Sweep::keeps_faces);
    face ? sweep.answer(at, face->vertices, face->weights, face->status) : sweep.leave(at);
  }

  /// A query that is to get its near face need only be known as outside.
  template <class Sweep>
  HWY_INLINE bool dismisses(Sweep& sweep, Stretch& at) const {
    if (!Sweep::keeps_faces || projects_ || !mesh_.is_clear_of(at.simplex, sweep.query(at.row)))
      return false;
    sweep.answer(at, {}, {1, 0, 0}, Status::outside);
    return true;
  }

  /// The next queries beyond the same edge fare as the last did, unless they are projected.
  template <class Sweep>
  HWY_INLINE void pass_outside(Sweep& sweep, Stretch& at) const {
    if (Sweep::keeps_faces && mesh_.is_complete()) {
      while (at.row < at.end && dismisses(sweep, at)) {
      }
      return;
    }
    const Triangulation::Triangle& outer = triangles_[at.simplex];
    const int far = outer.corner_of(mesh_.triangulation().ghost());
    const double* a = point(outer.vertices[Triangulation::next(far)]);
    const double* b = point(outer.vertices[Triangulation::previous(far)]);
    while (at.row < at.end && orientation(sweep.query(at.row), a, b) > 0) sweep.leave(at);
  }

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
                 const Writer& writer, bool projects, Mesh::Cursor& cursor, Mesh::Rows& left) {
  if (mesh.triangulation().size() == 0) {
    left.resize(last - first);
    return std::iota(left.begin(), left.end(), first);
  }
  PlaneTerrain::Cursors cursors;
  PlaneTerrain terrain(mesh, projects, cursor, cursors);
  Sweep(terrain, queries, writer).run(first, last, left);
}

void plane_weights(const Mesh& mesh, SparseWeights& found, Index first, Index last, bool projects,
                   Mesh::Cursor& cursor, Mesh::Rows& left) {
  sweep_plane(mesh, found.points.data(), first, last, WeightWriter{found}, projects, cursor, left);
}

void plane_values(const Mesh& mesh, const double* queries, Index first, Index last,
                  const LinearField& field, Mesh::Rows& left) {
  Mesh::Cursor cursor{};
  sweep_plane(mesh, queries, first, last, ValueWriter{field}, false, cursor, left);
}

}  // namespace barynet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace barynet {

HWY_EXPORT(plane_weights);
HWY_EXPORT(plane_values);

void Mesh::weigh(SparseWeights& found, Index first, Index last, bool projects, Cursor& cursor,
                 Rows& left) const {
  assert(found.width == 3 && last <= found.rows());
  HWY_DYNAMIC_DISPATCH(plane_weights)(*this, found, first, last, projects, cursor, left);
}

void Mesh::interpolate(MatrixView queries, Index first, Index last, const LinearField& field,
                       Rows& left) const {
  assert(queries.columns() == 2 && last <= queries.rows());
  HWY_DYNAMIC_DISPATCH(plane_values)(*this, queries.data(), first, last, field, left);
}

}  // namespace barynet
#endif
