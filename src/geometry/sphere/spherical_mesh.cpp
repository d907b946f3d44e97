#include "barynet/geometry/spherical_mesh.hpp"

#include "barynet/core/error.hpp"
#include "barynet/core/threads.hpp"

namespace barynet {
namespace {

/// In radians. Three samples that are farther apart than this, and on one great circle to within
/// rounding, have a hemisphere for their circle. Closer ones may just be twins.
constexpr double least_telling_edge = 1e-6;

/// Short walks mispredict most of their branches and wait for memory. So this many go in step, each
/// along its own part of the queries.
constexpr Index walkers = 8;
/// After so many steps, the tree gives a nearer start.
constexpr int longest_quick_walk = 10;
/// The corner whose edge a walk crosses, by the bits of those that hide the query.
constexpr std::array<int, 8> exits{0, 0, 1, 0, 2, 2, 1, 0};

/// The volume that a triangle's vertices span with the origin, and the squares of its edges.
struct Shape {
  Vector3 a, b, c;
  double volume = dot(a, cross(b - a, c - a));

  [[nodiscard]] std::array<double, 3> edges() const {
    return {squared_length(b - a), squared_length(c - b), squared_length(a - c)};
  }
  [[nodiscard]] bool is_flat() const {
    constexpr double rounding = SphericalMesh::rounding;
    return std::abs(volume) <= 2 * rounding &&
           volume * volume <= rounding * rounding * std::ranges::max(edges());
  }
};

}  // namespace

Vector3 SphericalMesh::pole_of(MatrixView points) {
  Index last = 0;
  for (Index i = 1; i < points.rows(); ++i) {
    if (std::ranges::lexicographical_compare(points.row(last), points.row(i))) last = i;
  }
  return Vector3::at(points.row(last).data());
}

SphericalMesh::SphericalMesh(const SampleIndex& index, Vector3 pole)
    : index_(index), pole_point_(pole), pole_(static_cast<Id>(index.held())), last_(pole_) {
  assert(index.dimension() == 3);
  if (index.held() > Triangulation::max_points)
    throw bad_input("one rank takes up to 2^29 samples on a sphere: use more ranks");
  if (index.held() == 0) return;
  const std::array place{pole.x, pole.y, pole.z};
  if (const Neighbours near = index.nearest({place.data(), 1, 3}, 1);
      near.squared_distances[0] == 0) {
    pole_ = near.slots[0];
    --last_;
  }
  vertices_.resize(Index{last_} + 1);
  triangles_.emplace(project());
  mark_far_side();
}

Matrix SphericalMesh::project() {
  const auto as_vertex = [](Vector3 point) {
    const double nearness = 1 / length(point);
    return Vertex{nearness * point, nearness};
  };
  const Vector3 pole = (vertices_[last_] = as_vertex(pole_point_)).direction;
  const TangentChart chart(pole);
  Matrix plane(last_, 2);
  parallel_ranges(last_, streaming_grain, [&](Index first, Index last) {
    for (Index vertex = first; vertex < last; ++vertex) {
      const Vector3 to = (vertices_[vertex] = as_vertex(
                              Vector3::at(index_.point(slot_of(static_cast<Id>(vertex))))))
                             .direction;
      const auto [u, v] = chart.offset(to);
      // An inversion about the pole. It is a reflection too, which the sign undoes.
      const double stretch = 1 / std::max(squared_length(to - pole), rounding * rounding / 1024);
      plane(vertex, 0) = stretch * u;
      plane(vertex, 1) = -stretch * v;
    }
  });
  return plane;
}

// Flat triangles belong to the far side only if they adjoin it. Elsewhere they are twins' needles.
void SphericalMesh::mark_far_side() {
  const Triangulation& mesh = *triangles_;
  const auto shape_of = [&](Id triangle) {
    const auto [a, b, c] = mesh[triangle].vertices;
    return Shape{direction(a), direction(b), direction(c)};
  };
  behind_.assign(mesh.size(), 0);
  std::vector<Id> open;
  for (Id triangle = 0; triangle < mesh.size(); ++triangle) {
    const Shape shape = shape_of(triangle);
    if (shape.is_flat() ? std::ranges::min(shape.edges()) > least_telling_edge * least_telling_edge
                        : shape.volume < 0) {
      behind_[triangle] = 1;
      open.push_back(triangle);
    }
  }
  while (!open.empty()) {
    const Triangulation::Triangle& triangle = mesh[open.back()];
    open.pop_back();
    for (int corner = 0; corner < 3; ++corner) {
      const Id next = triangle.neighbour(corner);
      if (!is_inside(next) || !shape_of(next).is_flat()) continue;
      behind_[next] = 1;
      open.push_back(next);
    }
  }
  if (const auto first = std::ranges::find(behind_, 0); first != behind_.end())
    any_inside_ = static_cast<Id>(first - behind_.begin());
}

SphericalMesh::Id SphericalMesh::triangle_near(const double* point) const {
  const KdTree& tree = index_.tree();
  const auto gap = [&](Index node) {
    return squared_gap(point, tree.lower(node), tree.upper(node), 3);
  };
  Index node = 0;
  while (!tree.nodes[node].is_leaf()) {
    const Index right = tree.nodes[node].right;
    node = gap(node + 1) <= gap(right) ? node + 1 : right;
  }
  Id found = any_inside_;
  around(vertex_of(tree.nodes[node].first), [&](Id triangle, int /*corner*/) {
    if (is_inside(triangle)) found = triangle;
    return is_inside(triangle);
  });
  return found;
}

// As products of differences, they keep their digits in the smallest triangles.
inline std::array<double, 3> SphericalMesh::sides(Vector3 query,
                                                  const Triangulation::Triangle& triangle) const {
  const Vector3 a = direction(triangle.vertices[0]);
  const Vector3 b = direction(triangle.vertices[1]);
  const Vector3 c = direction(triangle.vertices[2]);
  const Vector3 across_a = cross(query, a - query);
  return {dot(cross(query, b - query), c - b), dot(across_a, a - c), dot(across_a, b - a)};
}

std::optional<std::array<double, 3>> SphericalMesh::walk(Vector3 query, Id& triangle) const {
  const Triangulation& mesh = *triangles_;
  // In a Delaunay triangulation, such a walk never meets a triangle twice.
  for (Index step = 0; step < mesh.size(); ++step) {
    const Triangulation::Triangle& here = mesh[triangle];
    std::array found = sides(query, here);
    int exit = -1;
    double farthest = 0;
    for (int corner = 0; corner < 3; ++corner) {
      double& side = found[corner];
      if (side >= 0) continue;
      const Vector3 edge = direction(here.vertices[Triangulation::next(corner)]) -
                           direction(here.vertices[Triangulation::previous(corner)]);
      if (side < farthest && side * side > rounding * rounding * squared_length(edge)) {
        farthest = side;
        exit = corner;
      }
      side = 0;
    }
    if (exit < 0) return found;
    if (!is_inside(here.neighbour(exit))) return std::nullopt;
    triangle = here.neighbour(exit);
  }
  return std::nullopt;
}

void SphericalMesh::walk_along(MatrixView points, std::span<Stop> stops) const {
  struct Walker {
    Index row;
    Index end;
    Id triangle;
    int steps;
  };
  std::array<Walker, walkers> all{};
  for (Index k = 0; k < walkers; ++k) {
    const Index first = points.rows() * k / walkers;
    const Index end = points.rows() * (k + 1) / walkers;
    all[k] = {first, end, first < end ? triangle_near(points.row(first).data()) : 0, 0};
  }
  Buffer<Vector3> queries(points.rows());
  for (Index row = 0; row < points.rows(); ++row) {
    const Vector3 point = Vector3::at(points.row(row).data());
    queries[row] = (1 / length(point)) * point;
  }
  const auto finish_with_care = [&](Walker& walker) {
    const Vector3 query = queries[walker.row];
    if (walker.steps >= longest_quick_walk) {
      const Id other = triangle_near(points.row(walker.row).data());
      const auto distance = [&](Id triangle) {
        const auto [a, b, c] = triangles()[triangle].vertices;
        return std::min({squared_length(direction(a) - query), squared_length(direction(b) - query),
                         squared_length(direction(c) - query)});
      };
      // Among long triangles, a sample that is a little nearer may be many more steps away.
      if (4 * distance(other) < distance(walker.triangle)) walker.triangle = other;
    }
    const auto multiples = walk(query, walker.triangle);
    stops[walker.row++] = {walker.triangle, multiples.has_value(),
                           multiples.value_or(std::array<double, 3>{})};
    walker.steps = 0;
  };
  for (bool busy = true; busy;) {
    busy = false;
    for (Index k = 0; k < walkers; ++k) {
      Walker& walker = all[k];
      if (walker.row == walker.end) continue;
      for (const Id vertex : triangles()[all[(k + walkers / 2) % walkers].triangle].vertices)
        __builtin_prefetch(&vertices_[vertex]);
      busy = true;
      const Triangulation::Triangle& here = triangles()[walker.triangle];
      const std::array found = sides(queries[walker.row], here);
      const Id hiding = Id{found[0] < 0} | Id{found[1] < 0} << 1 | Id{found[2] < 0} << 2;
      const Id beyond = hiding != 0;
      const int exit = exits[hiding];
      const Id next = walker.triangle + beyond * (here.neighbour(exit) - walker.triangle);
      if (!is_inside(next) || walker.steps >= longest_quick_walk) [[unlikely]] {
        finish_with_care(walker);
        continue;
      }
      stops[walker.row] = {next, true, found};
      walker.triangle = next;
      __builtin_prefetch(&triangles()[next]);
      walker.steps = static_cast<int>(beyond) * (walker.steps + 1);
      walker.row += 1 - beyond;
    }
  }
}

void SphericalMesh::append_neighbours(Id vertex, std::vector<Id>& found) const {
  around(vertex, [&](Id triangle, int corner) {
    const Triangulation::Triangle& here = triangles()[triangle];
    if (!is_inside(triangle)) return false;
    found.push_back(here.vertices[Triangulation::next(corner)]);
    if (!is_inside(here.neighbour(Triangulation::next(corner))))
      found.push_back(here.vertices[Triangulation::previous(corner)]);
    return false;
  });
}

}  // namespace barynet
