#include "barynet/geometry/triangulation.hpp"

#include <algorithm>
#include <bit>

#include "barynet/core/error.hpp"
#include "barynet/core/hash.hpp"
#include "barynet/geometry/predicates.hpp"

namespace barynet {
namespace {

using Id = Triangulation::Id;

/// The rows in rounds, each a random sample about seven times as large as all before it, and each
/// in the rows' own order. Chance bounds the work on any input, and the order keeps walks short.
Buffer<Id> insertion_order(Index count) {
  constexpr int bits_per_round = 3, rounds = 64 / bits_per_round + 1;
  const auto round_of = [](Index row) {
    return rounds - 1 - std::countr_zero(mix(row)) / bits_per_round;
  };
  std::array<Index, rounds + 1> starts{};
  for (Index row = 0; row < count; ++row) ++starts[round_of(row) + 1];
  for (int round = 0; round < rounds; ++round) starts[round + 1] += starts[round];
  Buffer<Id> order(count);
  for (Index row = 0; row < count; ++row) order[starts[round_of(row)]++] = row;
  return order;
}

bool are_equal(const double* a, const double* b) { return a[0] == b[0] && a[1] == b[1]; }

/// For a point on the line through a and b.
bool is_between(const double* a, const double* b, const double* point) {
  const int axis = a[0] != b[0] ? 0 : 1;
  return std::min(a[axis], b[axis]) < point[axis] && point[axis] < std::max(a[axis], b[axis]);
}

}  // namespace

/// Bowyer and Watson's method: a new point replaces the triangles whose circles hold it, its
/// cavity, by a fan.
class Triangulation::Builder {
 public:
  explicit Builder(Triangulation& mesh) : mesh_(mesh), ghost_(mesh.ghost()) {}

  void build() {
    Buffer<Id> order = insertion_order(ghost_);
    if (!bring_triangle_forward(order)) return;
    mesh_.triangles_.resize(2 * Index{ghost_} - 2);
    begin_with(order[0], order[1], order[2]);
    for (Index k = 0; k < remembered; ++k) remember(k, order[0]);
    for (Index k = 3; k < size_of(order); ++k) {
      if (insert(order[k])) remember(k % remembered, order[k]);
    }
    mesh_.triangles_.resize(used_);
  }

 private:
  // A leaf of the tree is unsorted, so a walk starts from the nearest of about a leaf's points.
  static constexpr int remembered = 16;

  bool bring_triangle_forward(Buffer<Id>& order) const {
    if (order.size() < 3) return false;
    const double* a = mesh_.point(order[0]);
    const auto second =
        std::ranges::find_if(order, [&](Id v) { return !are_equal(a, mesh_.point(v)); });
    if (second == order.end()) return false;
    std::swap(order[1], *second);
    const double* b = mesh_.point(order[1]);
    const auto third = std::find_if(order.begin() + 2, order.end(),
                                    [&](Id v) { return orientation(a, b, mesh_.point(v)) != 0; });
    if (third == order.end()) return false;
    std::swap(order[2], *third);
    if (orientation(a, b, mesh_.point(order[2])) < 0) std::swap(order[0], order[1]);
    return true;
  }

  void begin_with(Id a, Id b, Id c) {
    const std::array corners{a, b, c};
    mesh_.triangles_[0] = {corners, {4, 8, 12}};
    for (int k = 0; k < 3; ++k) {
      mesh_.triangles_[k + 1] = {{ghost_, corners[previous(k)], corners[next(k)]},
                                 {Id(k), Id(4 * previous(k) + 6), Id(4 * next(k) + 5)}};
      mesh_.triangle_of_[corners[k]] = 0;
    }
    mesh_.triangle_of_[ghost_] = 1;
    used_ = 4;
  }

  void remember(Index place, Id vertex) {
    recent_[place] = vertex;
    recent_x_[place] = mesh_.point(vertex)[0];
    recent_y_[place] = mesh_.point(vertex)[1];
  }

  [[nodiscard]] Id nearest_recent(const double* p) const {
    // Each distance carries its place in its last bits, so that no branch is needed.
    std::array<double, remembered> keys;
    for (std::uint64_t k = 0; k < remembered; ++k) {
      const double x = recent_x_[k] - p[0], y = recent_y_[k] - p[1];
      const auto bits = std::bit_cast<std::uint64_t>(x * x + y * y);
      keys[k] = std::bit_cast<double>((bits & -std::uint64_t{remembered}) | k);
    }
    double least = infinity;
#pragma omp simd reduction(min : least)
    for (int k = 0; k < remembered; ++k) least = std::min(least, keys[k]);
    return recent_[std::bit_cast<std::uint64_t>(least) % remembered];
  }

  /// The circle of a ghost's triangle is all beyond its edge on the hull, and that edge.
  [[nodiscard]] bool ghost_conflicts(const Triangle& triangle, const double* p) const {
    const int corner = triangle.corner_of(ghost_);
    const double* a = mesh_.point(triangle.vertices[next(corner)]);
    const double* b = mesh_.point(triangle.vertices[previous(corner)]);
    const double side = orientation(a, b, p);
    return side > 0 || (side == 0 && is_between(a, b, p));
  }

  /// Lists the cavity's triangles, and the links that lead out of it. Returns how many those are.
  Index dig_cavity(Id first, const double* p) {
    const Triangle* triangles = mesh_.triangles_.data();
    std::ranges::copy(triangles[first].links, queue_.begin());
    cavity_[0] = first;
    Index dug = 1, rim = 0;
    // No vertex is inside the cavity, so no triangle is reached twice.
    for (Index head = 0; head < 2 * dug + 1; ++head) {
      if (2 * dug + 3 > size_of(queue_)) [[unlikely]] {
        for (auto* list : {&queue_, &cavity_, &rim_}) list->resize(2 * list->size());
      }
      const Id link = queue_[head];
      const Triangle& triangle = triangles[link >> 2];
      const auto [a, b, c] = triangle.vertices;
      const bool conflicts = std::max({a, b, c}) == ghost_
                                 ? ghost_conflicts(triangle, p)
                                 : in_circle_(mesh_.point(a), mesh_.point(b), mesh_.point(c), p);
      if (!conflicts) {
        rim_[rim++] = link;
        continue;
      }
      queue_[2 * dug + 1] = triangle.links[next(static_cast<int>(link & 3))];
      queue_[2 * dug + 2] = triangle.links[previous(static_cast<int>(link & 3))];
      cavity_[dug++] = link >> 2;
    }
    return rim;
  }

  bool insert(Id vertex) {
    const std::array p{mesh_.point(vertex)[0], mesh_.point(vertex)[1]};
    Triangle* triangles = mesh_.triangles_.data();
    Id* triangle_of = mesh_.triangle_of_.data();
    const Id first = mesh_.locate(p.data(), triangle_of[nearest_recent(p.data())]);
    for (const Id corner : triangles[first].vertices) {
      if (corner != ghost_ && are_equal(mesh_.point(corner), p.data())) return false;
    }
    const Index count = dig_cavity(first, p.data());
    cavity_[count - 2] = used_++;
    cavity_[count - 1] = used_++;
    for (Index k = 0; k < count; ++k) {
      const Id fresh = cavity_[k], link = rim_[k];
      Triangle& outer = triangles[link >> 2];
      const auto far = static_cast<int>(link & 3);
      const Id from = outer.vertices[previous(far)];
      triangles[fresh].vertices = {vertex, from, outer.vertices[next(far)]};
      triangles[fresh].links[0] = link;
      outer.links[far] = 4 * fresh;
      triangle_of[from] = fresh;
    }
    for (Index k = 0; k < count; ++k) {
      const Id fresh = cavity_[k], following = triangle_of[triangles[fresh].vertices[2]];
      triangles[fresh].links[1] = 4 * following + 2;
      triangles[following].links[2] = 4 * fresh + 1;
    }
    triangle_of[vertex] = cavity_[0];
    return true;
  }

  Triangulation& mesh_;
  Id ghost_;
  Id used_ = 0;
  InCircle in_circle_;
  std::array<Id, remembered> recent_{};
  std::array<double, remembered> recent_x_{};
  std::array<double, remembered> recent_y_{};
  std::vector<Id> queue_ = std::vector<Id>(64);
  std::vector<Id> cavity_ = queue_;
  std::vector<Id> rim_ = queue_;
};

Triangulation::Triangulation(MatrixView points) : points_(points) {
  assert(points.rows() == 0 || points.columns() == 2);
  if (points.rows() > max_points) throw bad_input("a triangulation holds at most 2^29 points");
  triangle_of_.assign(points.rows() + 1, none);
  Builder(*this).build();
}

Id Triangulation::locate(const double* p, Id start, Index steps) const {
  if (!is_finite(start)) {
    const int far = triangles_[start].corner_of(ghost());
    const auto& ends = triangles_[start].vertices;
    if (orientation(point(ends[next(far)]), point(ends[previous(far)]), p) > 0) return start;
    start = triangles_[start].neighbour(far);
  }
  const Triangle* here = &triangles_[start];
  Id link = 4 * start;
  if (orientation(point(here->vertices[1]), point(here->vertices[2]), p) < 0) link = here->links[0];
  // Crossing any edge that hides the point cannot cycle in a Delaunay triangulation.
  for (; steps > 0; --steps) {
    here = &triangles_[link >> 2];
    const auto far = static_cast<int>(link & 3);
    if (here->vertices[far] == ghost()) return link >> 2;
    for (const Id onward : here->links) __builtin_prefetch(&triangles_[onward >> 2]);
    const double* apex = point(here->vertices[far]);
    const bool left = orientation(apex, point(here->vertices[next(far)]), p) < 0;
    const bool right = orientation(point(here->vertices[previous(far)]), apex, p) < 0;
    if (!(left | right)) return link >> 2;
    // Always the same choice would follow a strip of slivers for as long as it hides the point.
    const bool prefers_left = (static_cast<Id>(steps) * 0x9e3779b9U >> 31) != 0;
    link = here->links[(left & (!right | prefers_left)) != 0 ? previous(far) : next(far)];
  }
  return none;
}

}  // namespace barynet
