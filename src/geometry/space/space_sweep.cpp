// The part of `SpaceMesh` that answers many queries, a vector of them in each tetrahedron.
#include <utility>

#include "space_mesh.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "space/space_sweep.cpp"
#include <hwy/foreach_target.h>

#include "mesh/sweep-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace barynet::HWY_NAMESPACE {

/// Where a sweep stalls, it is led past the hull and the thin tetrahedra, and back to the start of
/// a grid's line.
class SpaceTerrain {
 public:
  static constexpr int dimension = 3;
  using Id = Tetrahedron::Id;

  struct Course {
    Index first_row;
    Index stalls;
    Index hopped_to;     ///< The last row whose hop from the one before was measured
    double longest_hop;  ///< Squared
    /// Where it was just after the last long hop. A grid's next line begins beside that.
    Index landing_row;
    Id landing;
  };
  using Courses = std::array<Course, stretches>;

  SpaceTerrain(const SpaceMesh& mesh, bool projects, Id& cursor, Courses& courses)
      : mesh_(mesh), projects_(projects), cursor_(cursor), courses_(courses) {}

  [[nodiscard]] const Tetrahedron& simplex(Id id) const { return level_[id]; }
  [[nodiscard]] std::int32_t grade(Id id) const { return grades_[id]; }
  [[nodiscard]] const double* point(Slot vertex) const { return points_[vertex].data(); }
  [[nodiscard]] static Slot slot_of(Slot vertex) { return vertex; }
  HWY_INLINE void expect(Id id) const {
    __builtin_prefetch(level_ + id);
    __builtin_prefetch(grades_ + id);
  }

  void begin(Stretch& at) const {
    at.simplex = Tetrahedra::standing(level_, cursor_);
    courses_[at.number] = {at.row, 0, at.row, 0, at.row, at.simplex};
    at.pause = at.row + 1;
  }
  void end(const Stretch& at) const { cursor_ = at.simplex; }

  template <class Sweep>
  HWY_NOINLINE void recover(Sweep& sweep, Stretch& at) const {
    Course& course = courses_[at.number];
    if (++course.stalls > free_stalls + (at.row - course.first_row) / rows_to_a_stall) {
      while (at.row < at.end) sweep.leave(at);
      return;
    }
    at.idle_steps = 0;
    const std::int32_t grade = grades_[at.simplex];
    if (grade == SpaceMesh::first_ghost) pass_outside(sweep, at);
    if (at.row == at.end || hop_back(sweep, at)) return;
    if (grade >= 0) {
      if (at.row >= at.pause)
        course.landing_row = at.row, course.landing = at.simplex, at.pause = at.end;
    } else if (!move_towards(sweep.query(at.row), at.simplex)) {
      sweep.leave(at);
    }
  }

 private:
  // Beyond these, walks that refine their arithmetic and use the coarser levels are quicker. The
  // free ones let it cross a million samples.
  static constexpr Index free_stalls = 80;
  static constexpr Index rows_to_a_stall = 2;

  /// Goes back to the landing if that is nearer than the last query. After a long hop, the sweep is
  /// to pause for the next landing once it has answered a query: a facet of the hull would not do,
  /// since it may see its queries from far away.
  template <class Sweep>
  HWY_INLINE bool hop_back(const Sweep& sweep, Stretch& at) const {
    Course& course = courses_[at.number];
    if (std::exchange(course.hopped_to, at.row) == at.row) return false;
    const auto distance_from = [&](Index row) {
      return squared_distance(sweep.query(row), sweep.query(at.row), 3);
    };
    const double hop = distance_from(at.row - 1);
    const bool returns = distance_from(course.landing_row) < hop;
    if (returns) at.simplex = course.landing;
    if (returns || hop > 2 * course.longest_hop) at.pause = at.row + 1;
    course.longest_hop = std::max(hop, course.longest_hop);
    return returns;
  }

  /// The facet opposite a corner.
  struct Facet {
    Vector3 origin;
    Normal normal;

    /// The least volume that it makes with a query beyond it, or with one behind it if `side` is
    /// −1.
    [[nodiscard]] double clearance(const double* query, double side = 1) const {
      const Vector3 offset = Vector3::at(query) - origin;
      return side * dot(normal.along, offset) - RoundingRules::rounding * normal.error(offset);
    }
  };
  [[nodiscard]] Facet facet_of(const Tetrahedron& tetrahedron, int corner) const {
    const auto at = [&](int k) {
      return Vector3::at(point(tetrahedron.vertices[facet_corners[corner][k]]));
    };
    return {at(0), Normal(at(1) - at(0), at(2) - at(0))};
  }

  /// Crosses a facet that surely hides the query, if there is one.
  HWY_INLINE bool move_towards(const double* query, Id& place) const {
    const Tetrahedron& here = level_[place];
    const int far = here.corner_of(mesh_.tetrahedra().ghost());
    for (int corner = far % 4; corner < std::min(far + 1, 4); ++corner) {
      if (!(facet_of(here, corner).clearance(query) > 0)) continue;
      place = here.links[corner] >> 2;
      return true;
    }
    return false;
  }

  /// Goes past the rows that are surely beyond the ghost's facet.
  template <class Sweep>
  HWY_INLINE void pass_outside(Sweep& sweep, Stretch& at) const {
    const Tetrahedron& outer = level_[at.simplex];
    const Facet facet = facet_of(outer, outer.corner_of(mesh_.tetrahedra().ghost()));
    const Slot anchor = mesh_.tetrahedra().anchor_of(outer);
    while (at.row < at.end) {
      const double volume = facet.clearance(sweep.query(at.row), -1);
      if (!(volume > 0)) return;
      if (projects_ ||
          !mesh_.rules().is_beyond(mesh_.tetrahedra().corners_of(outer),
                                   outer.corner_of(mesh_.tetrahedra().ghost()), volume)) {
        sweep.leave(at);
      } else {
        sweep.answer(at, {anchor, anchor, anchor, anchor}, {1, 0, 0, 0}, Status::outside);
      }
    }
  }

  const SpaceMesh& mesh_;
  bool projects_;
  Id& cursor_;
  Courses& courses_;
  const Tetrahedron* level_ = mesh_.tetrahedra().levels.back().data();
  const std::array<double, 4>* points_ = mesh_.tetrahedra().points.data();
  const std::int32_t* grades_ = mesh_.grades().data();
};

void space_weights(const SpaceMesh& mesh, SparseWeights& found, Index first, bool projects,
                   SpaceMesh::Id& cursor, SpaceMesh::Rows& left) {
  SpaceTerrain::Courses courses;
  SpaceTerrain terrain(mesh, projects, cursor, courses);
  Sweep(terrain, found.points.data(), WeightWriter{found}).run(first, found.rows(), left);
}

void space_values(const SpaceMesh& mesh, const double* queries, Index first, Index last,
                  const LinearField& field, SpaceMesh::Rows& left) {
  SpaceMesh::Id cursor = 0;
  SpaceTerrain::Courses courses;
  SpaceTerrain terrain(mesh, true, cursor, courses);
  Sweep(terrain, queries, ValueWriter{field}).run(first, last, left);
}

}  // namespace barynet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace barynet {

HWY_EXPORT(space_weights);
HWY_EXPORT(space_values);

void SpaceMesh::weigh(SparseWeights& found, Index first, bool projects, Id& cursor,
                      Rows& left) const {
  assert(found.width == 4);
  HWY_DYNAMIC_DISPATCH(space_weights)(*this, found, first, projects, cursor, left);
}

void SpaceMesh::interpolate(MatrixView queries, Index first, Index last, const LinearField& field,
                            Rows& left) const {
  assert(queries.columns() == 3 && last <= queries.rows());
  HWY_DYNAMIC_DISPATCH(space_values)(*this, queries.data(), first, last, field, left);
}

}  // namespace barynet
#endif
