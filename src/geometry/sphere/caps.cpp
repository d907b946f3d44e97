// What a rank must know to be empty, before it can trust a spherical mesh of some of the samples.

#include "barynet/geometry/spherical_mesh.hpp"

namespace barynet {
namespace {

/// A hundred times what the tilt can move a circle by, as a share of its radius.
constexpr double tie_margin = 1e-7;

}  // namespace

SphericalMesh::Cap SphericalMesh::cap_through(Vector3 point, Vector3 axis) const {
  const double size = length(pole_point_);
  const Vector3 centre = (1 / length(axis)) * axis;
  const double radius = length(centre - point) * (1 + tie_margin) + 16 * rounding;
  // Twins' needles may have no axis.
  return radius < infinity ? Cap{size * centre, size * radius} : Cap{size * point, infinity};
}

SphericalMesh::Cap SphericalMesh::cap_of(Id triangle) const {
  const auto& vertices = triangles()[triangle].vertices;
  const Vector3 a = direction(vertices[0]);
  const Vector3 b = direction(vertices[1]) - a;
  const Vector3 c = direction(vertices[2]) - a;
  // The plane's normal would be tipped by the vertices' rounding off the sphere. This is not.
  return cap_through(a, 2 * dot(a, cross(b, c)) * a + squared_length(b) * cross(c, a) +
                            squared_length(c) * cross(a, b));
}

std::vector<SphericalMesh::Cap> SphericalMesh::caps_beyond_hull() const {
  std::vector<Cap> caps;
  for (Id triangle = 0; triangle < triangles().size(); ++triangle) {
    const Triangulation::Triangle& here = triangles()[triangle];
    for (int corner = 0; corner < 3 && !is_inside(triangle); ++corner) {
      if (!is_inside(here.neighbour(corner))) continue;
      const Vector3 from = direction(here.vertices[Triangulation::next(corner)]);
      const Vector3 to = direction(here.vertices[Triangulation::previous(corner)]);
      caps.push_back(cap_through(from, cross(from, to - from)));
    }
  }
  return caps;
}

SphericalMesh::Id SphericalMesh::vertex_at(const double* point, Id triangle) const {
  for (const Id vertex : triangles()[triangle].vertices) {
    const Slot slot = slot_of(vertex);
    if (slot < index_.held() && std::equal(point, point + 3, index_.point(slot))) return vertex;
  }
  return Triangulation::none;
}

bool SphericalMesh::append_support(const Stop& stop, const double* left_out,
                                   std::vector<Id>& found) const {
  const Id own = left_out != nullptr ? vertex_at(left_out, stop.triangle) : Triangulation::none;
  if (own == Triangulation::none) {
    if (stop.inside) found.push_back(stop.triangle);
    return !stop.inside;
  }
  bool is_on_hull = false;
  around(own, [&](Id triangle, int /*corner*/) {
    is_inside(triangle) ? found.push_back(triangle) : void(is_on_hull = true);
    return false;
  });
  return is_on_hull;
}

}  // namespace barynet
