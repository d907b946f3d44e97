// The part of `Mesh` that answers many queries, a vector of them in each triangle.
#include <cstring>

#include "barynet/geometry/mesh.hpp"
#include "barynet/geometry/predicates.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "mesh/sweep.cpp"
#include <hwy/foreach_target.h>

#include "index/load_points-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace barynet::HWY_NAMESPACE {

/// Some consecutive queries in one triangle.
template <class Tag>
struct Run {
  std::array<Slot, 4> slots;   ///< The last pads them to one store
  hn::Vec<Tag> offsets[3][2];  ///< From each vertex
  hn::Vec<Tag> weights[3];
};

struct WeightWriter {
  static constexpr bool projects = true;
  SparseWeights& found;
  double* weights = found.weights.data();
  Slot* slots = found.slots.data();

  template <class Tag>
  HWY_INLINE void write(Tag tag, Index row, const Run<Tag>& run) const {
    hn::StoreInterleaved3(run.weights[0], run.weights[1], run.weights[2], tag, weights + 3 * row);
    constexpr Index lanes = hn::MaxLanes(tag);
    for (Index lane = 0; lane < lanes; ++lane)
      std::memcpy(slots + 3 * (row + lane), run.slots.data(), (lanes > 1 ? 4 : 3) * sizeof(Slot));
  }
  static void expect(Index /*row*/) {}
  [[nodiscard]] bool takes(Index row, const Mesh::Face& face) const {
    found.status[row] = face.status;
    return true;
  }
};

/// Does what the output layer does with the weights.
struct ValueWriter {
  static constexpr bool projects = false;
  LinearField field;

  template <class Tag>
  HWY_INLINE void write(Tag tag, Index row, const Run<Tag>& run) const {
    hn::Vec<Tag> halves[3];
    for (int k = 0; k < 3; ++k) halves[k] = hn::Set(tag, field.gains[run.slots[k]] / 2);
    auto base = hn::IfThenElse(run.weights[1] > run.weights[0], halves[1], halves[0]);
    base =
        hn::IfThenElse(run.weights[2] > hn::Max(run.weights[0], run.weights[1]), halves[2], base);
    auto sum = hn::Zero(tag), bound = hn::Zero(tag);
    for (int k = 0; k < 3; ++k) sum = hn::MulAdd(run.weights[k], halves[k] - base, sum);
    hn::StoreU((base + sum) + (base + sum), tag, field.values + row);
    for (int j = 0; j < 2; ++j) {
      sum = hn::Zero(tag);
      for (int k = 0; k < 3; ++k)
        sum = hn::MulAdd(run.weights[k] * run.offsets[k][j], run.offsets[k][j], sum);
      bound =
          hn::MulAdd(sum * hn::Set(tag, field.units[j]), hn::Set(tag, field.units[j] / 2), bound);
    }
    hn::StoreU(bound, tag, field.bounds + row);
  }
  HWY_INLINE void expect(Index row) const {
    __builtin_prefetch(field.values + row, 1);
    __builtin_prefetch(field.bounds + row, 1);
  }
  /// A query on an edge of a thin triangle must meet the check for twins.
  [[nodiscard]] static bool takes(Index /*row*/, const Mesh::Face& face) {
    return std::ranges::min(face.weights) > 0;
  }
};

/// Each step weighs a vector of queries in one triangle, keeps those up to the first that is not in
/// it, and crosses the edge that hides that one. A step has no branch to mispredict but must wait
/// for the last, so several stretches of the queries take turns.
template <class Writer>
class Sweep {
 public:
  Sweep(const Mesh& mesh, const double* queries, const Writer& writer, Mesh::Cursor& cursor)
      : mesh_(mesh), queries_(queries), writer_(writer), cursor_(cursor) {}

  void run(Index first, Index last, Mesh::Rows& left) {
    left.clear();
    std::array<Stretch, stretches> all;
    const Index count = last - first < stretches * shortest_stretch ? 1 : stretches;
    for (Index k = 0; k < count; ++k) {
      all[k] = {first + (last - first) * k / count, first + (last - first) * (k + 1) / count,
                cursor_[0], 0, k};
      cursors_[k] = cursor_;
    }
    for (bool going = mesh_.triangulation().size() > 0; going;) {
      going = false;
      for (Index k = 0; k < count; ++k) {
        if (all[k].row + lanes >= all[k].end) continue;
        going = true;
        step(all[k]);
      }
    }
    for (Index k = 0; k < count; ++k) {
      while (all[k].row < all[k].end) answer_one(all[k]);
    }
    for (Index k = 0; k < count; ++k) left.insert(left.end(), left_[k].begin(), left_[k].end());
    cursor_ = cursors_[count - 1];
  }

 private:
  using Tag = hn::CappedTag<double, 8>;
  static constexpr Index lanes = hn::MaxLanes(Tag());
  static constexpr Index stretches = 4;
  static constexpr Index rows_ahead = 64;  // The processor cannot follow so many streams by itself.
  static constexpr Index shortest_stretch = 256;  // Its ends cost as much as a hundred queries.
  static constexpr Index longest_walk = 8;        // Then the locator is quicker.
  // A step counts for more if a weight is this far below zero, as among slivers.
  static constexpr double far_weight = 48;
  static constexpr Index far_steps = 4;

  struct Stretch {
    Index row;
    Index end;
    Mesh::Id triangle;
    Index idle_steps;
    Index number;
  };

  template <class T>
  HWY_INLINE void begin_run(T tag, Index row, const std::array<Mesh::Id, 3>& vertices,
                            Run<T>& run) const {
    hn::Vec<T> x[2];
    hn::LoadInterleaved2(tag, queries_ + 2 * row, x[0], x[1]);
    for (int k = 0; k < 3; ++k) {
      run.slots[k] = slots_ != nullptr ? slots_[vertices[k]] : vertices[k];
      for (int j = 0; j < 2; ++j)
        run.offsets[k][j] = x[j] - hn::Set(tag, points_[2 * Index{vertices[k]} + j]);
    }
    run.slots[3] = 0;
  }

  HWY_INLINE void step(Stretch& at) {
    const std::int32_t grade = grades_[at.triangle];
    if (HWY_UNLIKELY(grade < 0 || at.idle_steps > longest_walk)) return answer_one(at);
    const Tag tag;
    const Triangulation::Triangle& triangle = triangles_[at.triangle];
    Run<Tag> run;
    begin_run(tag, at.row, triangle.vertices, run);
    hn::Vec<Tag> edges[2][2];
    for (int k = 0; k < 2; ++k) {
      for (int j = 0; j < 2; ++j) {
        edges[k][j] = hn::Set(tag, points_[2 * Index{triangle.vertices[k + 1]} + j]) -
                      hn::Set(tag, points_[2 * Index{triangle.vertices[0]} + j]);
      }
    }
    const auto cross = [](const auto* u, const auto* v)
                           HWY_ATTR { return hn::MulSub(u[0], v[1], u[1] * v[0]); };
    const auto area = cross(edges[0], edges[1]);
    auto* areas = run.weights;
    areas[1] = cross(run.offsets[0], edges[1]);
    areas[2] = cross(edges[0], run.offsets[0]);
    areas[0] = area - areas[1] - areas[2];

    const auto lowest = hn::Min(areas[0], hn::Min(areas[1], areas[2]));
    const Index is_far = bits_of(tag, lowest < area * hn::Set(tag, -far_weight)) & 1;
    const auto error = area * hn::Set(tag, grade * 0x1p-53);
    unsigned beyond[3];
    for (int k = 0; k < 3; ++k) {
      beyond[k] = bits_of(tag, areas[k] < hn::Neg(error));
      areas[k] = hn::IfThenElseZero(areas[k] > error, areas[k]);
    }
    const auto total = areas[0] + areas[1] + areas[2];
    const auto reciprocal = hn::Set(tag, 1) / total;
    for (int k = 0; k < 3; ++k)
      run.weights[k] = hn::IfThenElse(areas[k] == total, hn::Set(tag, 1), areas[k] * reciprocal);
    writer_.write(tag, at.row, run);

    const int inside = std::countr_zero(beyond[0] | beyond[1] | beyond[2] | 1U << lanes);
    const unsigned passes_first = ~beyond[0] >> inside & 1;
    const unsigned corner = passes_first + (passes_first & ~beyond[1] >> inside);
    const Mesh::Id stays = -Mesh::Id{inside == lanes};
    at.triangle = (at.triangle & stays) | (triangle.links[corner] >> 2 & ~stays);
    at.idle_steps = (at.idle_steps + 1 + is_far * far_steps) & -Index{inside == 0};
    at.row += inside;
    __builtin_prefetch(triangles_ + at.triangle);
    __builtin_prefetch(&triangles_[at.triangle].links[2]);
    __builtin_prefetch(grades_ + at.triangle);
    const Index later = std::min(at.row + rows_ahead, at.end - lanes);
    __builtin_prefetch(queries_ + 2 * later);
    __builtin_prefetch(queries_ + 2 * later + lanes);
    writer_.expect(later);
  }

  HWY_NOINLINE void answer_one(Stretch& at) {
    Mesh::Cursor& cursor = cursors_[at.number];
    cursor[0] = at.triangle;
    const auto face = mesh_.find(queries_ + 2 * at.row, cursor, Writer::projects);
    const bool is_answered = face && writer_.takes(at.row, *face);
    if (is_answered) {
      using One = hn::CappedTag<double, 1>;
      Run<One> run;
      begin_run(One(), at.row, face->vertices, run);
      for (int k = 0; k < 3; ++k) run.weights[k] = hn::Set(One(), face->weights[k]);
      writer_.write(One(), at.row, run);
    } else {
      left_[at.number].push_back(static_cast<std::uint32_t>(at.row));
    }
    // After one long walk, the next is likely to be long too.
    const Index idle_steps = at.idle_steps > longest_walk ? longest_walk - 1 : 0;
    at = {at.row + 1, at.end, cursor[0], idle_steps, at.number};
    if (!is_answered && mesh_.triangulation().size() > 0 &&
        grades_[at.triangle] <= Mesh::first_ghost)
      leave_beyond_hull(at);
  }

  /// The next queries beyond the same edge would fare no better.
  void leave_beyond_hull(Stretch& at) {
    const Triangulation& mesh = mesh_.triangulation();
    const int far = mesh[at.triangle].corner_of(mesh.ghost());
    const double* a = mesh.point(mesh[at.triangle].vertices[Triangulation::next(far)]);
    const double* b = mesh.point(mesh[at.triangle].vertices[Triangulation::previous(far)]);
    for (; at.row < at.end && orientation(queries_ + 2 * at.row, a, b) > 0; ++at.row)
      left_[at.number].push_back(static_cast<std::uint32_t>(at.row));
  }

  const Mesh& mesh_;
  const double* queries_;
  Writer writer_;
  Mesh::Cursor& cursor_;
  std::array<Mesh::Cursor, stretches> cursors_{};
  std::array<Mesh::Rows, stretches> left_;
  const Triangulation::Triangle* triangles_ = mesh_.triangulation().triangles().data();
  const double* points_ = mesh_.triangulation().point(0);
  const std::int32_t* grades_ = mesh_.grades().data();
  const Slot* slots_ = mesh_.slots().empty() ? nullptr : mesh_.slots().data();
};

void sweep_weights(const Mesh& mesh, SparseWeights& found, Index first, Index last,
                   Mesh::Cursor& cursor, Mesh::Rows& left) {
  Sweep(mesh, found.points.data(), WeightWriter{found}, cursor).run(first, last, left);
}

void sweep_values(const Mesh& mesh, const double* queries, Index first, Index last,
                  const LinearField& field, Mesh::Cursor& cursor, Mesh::Rows& left) {
  Sweep(mesh, queries, ValueWriter{field}, cursor).run(first, last, left);
}

}  // namespace barynet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace barynet {

HWY_EXPORT(sweep_weights);
HWY_EXPORT(sweep_values);

void Mesh::weigh(SparseWeights& found, Index first, Index last, Cursor& cursor, Rows& left) const {
  assert(found.width == 3 && last <= found.rows());
  HWY_DYNAMIC_DISPATCH(sweep_weights)(*this, found, first, last, cursor, left);
}

void Mesh::interpolate(MatrixView queries, Index first, Index last, const LinearField& field,
                       Cursor& cursor, Rows& left) const {
  assert(queries.columns() == 2 && last <= queries.rows());
  HWY_DYNAMIC_DISPATCH(sweep_values)(*this, queries.data(), first, last, field, cursor, left);
}

}  // namespace barynet
#endif
