#include "barynet/geometry/mesh.hpp"

#include <numeric>

#include "barynet/geometry/near_face.hpp"
#include "barynet/geometry/predicates.hpp"
#include "barynet/geometry/twin_check.hpp"

namespace barynet {
namespace {

constexpr double rounding = 0x1p-53;

/// A triangle's edges from its first vertex.
struct Shape {
  Shape(const double* a, const double* b, const double* c)
      : origin(a), u{b[0] - a[0], b[1] - a[1]}, v{c[0] - a[0], c[1] - a[1]} {}

  [[nodiscard]] double area() const { return u[0] * v[1] - u[1] * v[0]; }
  [[nodiscard]] double extent(int j) const { return std::max(std::abs(u[j]), std::abs(v[j])); }

  /// For an area that is accurate to `error` of itself.
  [[nodiscard]] bool has_circle_in(const Region& known, double area, double error) const {
    const double uu = u[0] * u[0] + u[1] * u[1], vv = v[0] * v[0] + v[1] * v[1];
    const double x = (uu * v[1] - vv * u[1]) / (2 * area), y = (vv * u[0] - uu * v[0]) / (2 * area);
    const std::array centre{origin[0] + x, origin[1] + y};
    const double slack = 4 * (error + tilt_squared_norm) * (1 + (uu + vv) / area);
    return known.contains(centre.data(), std::sqrt(x * x + y * y) * (1 + slack) + 8 * rounding);
  }

  const double* origin;
  std::array<double, 2> u, v;
};

}  // namespace

Mesh::Mesh(MatrixView points, Resolution resolution, Buffer<Slot> slots, const Region* known)
    : resolution_(std::move(resolution)),
      clearance_(outside_clearance(resolution_.rounding)),
      is_complete_(known == nullptr),
      slots_(std::move(slots)),
      copy_(select_rows(points, slots_)),
      locator_(is_complete_ && slots_.empty() ? points : copy_.view()) {
  grade_triangles(known);
  if (triangulation().size() > 0) trace_hull();
}

Mesh::Id Mesh::vertex_at(const double* place, Cursor& cursor) const {
  const Triangulation& mesh = triangulation();
  if (mesh.size() == 0) return Triangulation::none;
  for (const Id vertex : mesh[locator_.locate(place, cursor)].vertices) {
    if (vertex != mesh.ghost() && std::equal(place, place + 2, mesh.point(vertex))) return vertex;
  }
  return Triangulation::none;
}

Mesh Mesh::without(Id vertex) const {
  assert(is_complete_ && slots_.empty());
  const Triangulation& mesh = triangulation();
  Buffer<Slot> neighbours;
  mesh.for_each_around(vertex, [&](Id /*triangle*/, Id neighbour) {
    if (neighbour != mesh.ghost()) neighbours.push_back(neighbour);
  });
  return {{mesh.point(0), mesh.ghost(), 2}, resolution_, std::move(neighbours), nullptr};
}

bool Mesh::is_by_flat(Id vertex) const {
  bool found = false;
  triangulation().for_each_around(
      vertex, [&](Id triangle, Id /*neighbour*/) { found = found || grades_[triangle] == flat; });
  return found;
}

void Mesh::grade_triangles(const Region* known) {
  const Triangulation& mesh = triangulation();
  grades_.resize(mesh.size());
  std::vector<Id> twins;
  for (Id t = 0; t < mesh.size(); ++t) {
    grades_[t] = first_ghost;
    if (!mesh.is_finite(t)) continue;
    const auto& vertices = mesh[t].vertices;
    const double *a = mesh.point(vertices[0]), *b = mesh.point(vertices[1]),
                 *c = mesh.point(vertices[2]);
    const Shape shape(a, b, c);
    const double width = shape.extent(0), height = shape.extent(1);
    double area = shape.area();
    // Each of the three areas at a query has two products, with two or three roundings each.
    const double error = 16 * width * height / area + 8;
    const bool is_quick = area > 0 && error * rounding < weight_tolerance;
    if (!is_quick) area = precise_cross(b, a, c, a);
    const auto blur = [&](int j) {
      return blur_in_resolutions * std::max(resolution_.least_rounding[j],
                                            8 * rounding * (std::abs(a[j]) + shape.extent(j)));
    };
    grades_[t] = is_quick ? static_cast<std::int32_t>(error) : thin;
    if (known != nullptr && !shape.has_circle_in(*known, area, weight_tolerance))
      grades_[t] = uncertified;
    if (area <= blur(0) * height + blur(1) * width) grades_[t] = flat;
    // A sample's nearest is a neighbour, and a short edge makes a small area.
    if (area > 2 * twin_distance * (width + height)) continue;
    for (int k = 0; k < 3; ++k) {
      const Id from = vertices[k], to = vertices[Triangulation::next(k)];
      if (squared_distance(mesh.point(from), mesh.point(to), 2) <=
          2 * twin_distance * twin_distance)
        twins.insert(twins.end(), {from, to});
    }
  }
  if (twins.empty()) return;
  std::vector<bool> has_twin(mesh.ghost() + 1);
  for (const Id vertex : twins) has_twin[vertex] = true;
  for (Id t = 0; t < mesh.size(); ++t) {
    if (std::ranges::any_of(mesh[t].vertices, [&](Id vertex) { return has_twin[vertex]; }))
      grades_[t] = std::min<std::int32_t>(grades_[t], thin);
  }
}

std::optional<Mesh::Face> Mesh::find(const double* query, Cursor& cursor, bool projects) const {
  if (triangulation().size() == 0) return {};
  cursor[0] = locator_.locate(query, cursor);
  return find_in(cursor[0], query, projects);
}

std::optional<Mesh::Face> Mesh::find_in(Id& triangle, const double* query, bool projects) const {
  const Triangulation& mesh = triangulation();
  const Id t = triangle;
  if (grades_[t] <= first_ghost && projects && is_complete_) return project(query, triangle);
  if (grades_[t] < thin) return {};
  Face face{mesh[t].vertices, {}};
  for (int k = 0; k < 3; ++k) {
    face.weights[k] = precise_cross(mesh.point(face.vertices[Triangulation::next(k)]), query,
                                    mesh.point(face.vertices[Triangulation::previous(k)]), query);
  }
  const double noise = 8 * rounding * std::reduce(face.weights.begin(), face.weights.end());
  double total = 0;
  for (double& weight : face.weights) total += weight = weight > noise ? weight : 0;
  for (double& weight : face.weights) weight /= total;
  return face;
}

}  // namespace barynet
