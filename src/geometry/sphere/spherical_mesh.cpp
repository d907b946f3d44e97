#include "barynet/geometry/spherical_mesh.hpp"

#include "barynet/core/error.hpp"
#include "barynet/core/threads.hpp"
#include "sphere_finder.hpp"

namespace barynet {
namespace {

/// In radians. Three samples that are farther apart than this, and on one great circle to within
/// rounding, have a hemisphere for their circle. Closer ones may just be twins.
constexpr double least_telling_edge = 1e-6;

/// The volume that a triangle's vertices span with the origin, and the squares of its edges.
struct Shape {
  double volume;
  double shortest;
  double longest;

  Shape(Vector3 a, Vector3 b, Vector3 c) : volume(dot(a, cross(b - a, c - a))) {
    std::tie(shortest, longest) =
        std::minmax({squared_length(b - a), squared_length(c - b), squared_length(a - c)});
  }
  [[nodiscard]] bool is_flat() const {
    return volume * volume <= SphericalMesh::rounding * SphericalMesh::rounding * longest;
  }
};

}  // namespace

SphericalMesh::SphericalMesh(const SampleIndex& index)
    : index_(index), last_(static_cast<Id>(index.held() - 1)), vertices_(index.held()) {
  assert(index.dimension() == 3 && index.held() > 0);
  if (index.held() > Triangulation::max_points)
    throw bad_input("a sphere takes up to 2^29 samples: use `sphere` none");
  const MatrixView points = index.points();
  for (Slot slot = 1; slot <= last_; ++slot) {
    if (std::ranges::lexicographical_compare(points.row(pole_), points.row(slot))) pole_ = slot;
  }
  project();
  triangles_.emplace(plane_);
  mark_far_side();
}

void SphericalMesh::project() {
  const auto vertex_at = [&](Slot slot) {
    const Vector3 point = Vector3::at(index_.point(slot));
    const double nearness = 1 / length(point);
    return Vertex{nearness * point, nearness};
  };
  const Vector3 pole = (vertices_[last_] = vertex_at(pole_)).direction;
  const TangentChart chart(pole);
  plane_ = Matrix(last_, 2);
  parallel_ranges(last_, streaming_grain, [&](Index first, Index last) {
    for (Index vertex = first; vertex < last; ++vertex) {
      const Vector3 to =
          (vertices_[vertex] = vertex_at(slot_of(static_cast<Id>(vertex)))).direction;
      const auto [u, v] = chart.offset(to);
      // An inversion about the pole. It is a reflection too, which the sign undoes.
      const double stretch = 1 / std::max(squared_length(to - pole), rounding * rounding / 1024);
      plane_(vertex, 0) = stretch * u;
      plane_(vertex, 1) = -stretch * v;
    }
  });
}

// Flat triangles belong to the far side only if they adjoin it. Elsewhere they are twins' needles.
void SphericalMesh::mark_far_side() {
  const Triangulation& mesh = *triangles_;
  const auto shape_of = [&](Id triangle) {
    const auto [a, b, c] = mesh[triangle].vertices;
    return Shape(direction(a), direction(b), direction(c));
  };
  behind_.assign(mesh.size(), 0);
  std::vector<Id> open;
  for (Id triangle = 0; triangle < mesh.size(); ++triangle) {
    const Shape shape = shape_of(triangle);
    if (shape.is_flat() ? shape.shortest > least_telling_edge * least_telling_edge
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

template <class Visit>
void SphericalMesh::around(Id vertex, const Visit& visit) const {
  const Id first = triangles_->triangle_of(vertex);
  if (first == Triangulation::none) return;
  Id triangle = first;
  do {
    const int corner = triangles()[triangle].corner_of(vertex);
    if (visit(triangle, corner)) return;
    triangle = triangles()[triangle].neighbour(Triangulation::next(corner));
  } while (triangle != first);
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

std::optional<std::array<double, 3>> SphericalMesh::walk(Vector3 query, Id& triangle) const {
  const Triangulation& mesh = *triangles_;
  // In a Delaunay triangulation, such a walk never meets a triangle twice.
  for (Index step = 0; step < mesh.size(); ++step) {
    const Triangulation::Triangle& here = mesh[triangle];
    const Vector3 a = direction(here.vertices[0]);
    const Vector3 b = direction(here.vertices[1]);
    const Vector3 c = direction(here.vertices[2]);
    // As products of differences, these keep their digits in the smallest triangles.
    const std::array edges{c - b, a - c, b - a};
    std::array sides{dot(query, cross(b - query, edges[0])), dot(query, cross(c - query, edges[1])),
                     dot(query, cross(a - query, edges[2]))};
    if (std::min({sides[0], sides[1], sides[2]}) >= 0) return sides;
    int exit = -1;
    double farthest = 0;
    for (int corner = 0; corner < 3; ++corner) {
      double& side = sides[corner];
      if (side < farthest && side * side > rounding * rounding * squared_length(edges[corner])) {
        farthest = side;
        exit = corner;
      }
      side = std::max(side, 0.0);
    }
    if (exit < 0) return sides;
    if (!is_inside(here.neighbour(exit))) return std::nullopt;
    triangle = here.neighbour(exit);
  }
  return std::nullopt;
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

std::unique_ptr<SimplexFinder> SphericalMesh::make_finder() const {
  return make_sphere_finder(index_, *this);
}

}  // namespace barynet
