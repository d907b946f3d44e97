// The part of `Mesh` that answers queries outside the hull.
#include "barynet/geometry/mesh.hpp"
#include "barynet/geometry/predicates.hpp"

namespace barynet {
namespace {

/// (query − a) × (b − c), with at most eight bits lost.
inline double fair_cross(const double* query, const double* a, const double* b, const double* c) {
  const double left = (query[0] - a[0]) * (b[1] - c[1]), right = (query[1] - a[1]) * (b[0] - c[0]);
  return std::abs(left - right) > 0x1p-8 * std::abs(left) ? left - right
                                                          : precise_cross(query, a, b, c);
}

/// (query − a) · (b − a)
double along(const double* query, const double* a, const double* b) {
  const std::array from{-a[1], a[0]}, to{-b[1], b[0]};
  return fair_cross(query, a, to.data(), from.data());
}

double rough_along(const double* query, const double* a, const double* b) {
  return (query[0] - a[0]) * (b[0] - a[0]) + (query[1] - a[1]) * (b[1] - a[1]);
}

}  // namespace

void Mesh::trace_hull() {
  const Triangulation& mesh = triangulation();
  const Id start = mesh.triangle_of(mesh.ghost());
  for (Id t = start; hull_.empty() || t != start;) {
    const int from = Triangulation::previous(mesh[t].corner_of(mesh.ghost()));
    grades_[t] = first_ghost - static_cast<std::int32_t>(hull_.size());
    hull_.push_back({mesh[t].vertices[from], t, hides_samples(t)});
    t = mesh[t].neighbour(from);
  }
}

/// Looks through the flat triangles behind the edge for a vertex between its ends.
bool Mesh::hides_samples(Id ghost_triangle) const {
  const Triangulation& mesh = triangulation();
  const auto& outer = mesh[ghost_triangle];
  const int far = outer.corner_of(mesh.ghost());
  if (grades_[outer.neighbour(far)] != flat) return false;
  const double* a = mesh.point(outer.vertices[Triangulation::next(far)]);
  const double* b = mesh.point(outer.vertices[Triangulation::previous(far)]);
  constexpr Index most_looked_at = 32;
  std::vector<Id> links{outer.links[far]};
  for (Index k = 0; k < size_of(links); ++k) {
    if (grades_[links[k] >> 2] != flat) continue;
    const auto& inner = mesh[links[k] >> 2];
    const auto apex = static_cast<int>(links[k] & 3);
    const double* c = mesh.point(inner.vertices[apex]);
    if (k >= most_looked_at || (along(c, a, b) > 0 && along(c, b, a) > 0)) return true;
    links.push_back(inner.links[Triangulation::next(apex)]);
    links.push_back(inner.links[Triangulation::previous(apex)]);
  }
  return false;
}

inline Index Mesh::wrapped(Index place) const {
  return place < 0                 ? place + size_of(hull_)
         : place >= size_of(hull_) ? place - size_of(hull_)
                                   : place;
}

inline const double* Mesh::corner(Index place) const {
  return triangulation().point(hull_[wrapped(place)].vertex);
}

/// From an edge that the query sees, goes in steps that double and then halve to the first edge
/// that the query is not past.
Index Mesh::nearest_edge(const double* query, Index visible) const {
  const Index way = rough_along(query, corner(visible), corner(visible + 1)) < 0 ? -1 : 1;
  const auto far_end = [&](Index edge) { return corner(edge + Index{way > 0}); };
  const auto is_past = [&](Index edge) {
    return rough_along(query, far_end(edge), corner(edge + Index{way < 0})) < 0;
  };
  if (!is_past(visible)) return visible;
  bool doubling = true;
  for (Index step = 1; step > 0; step = doubling ? 2 * step : step / 2) {
    const Index edge = wrapped(visible + way * std::min(step, size_of(hull_) - 1));
    const double *old_end = far_end(visible), *new_end = far_end(edge);
    // A step all round the hull would end farther from the query.
    const bool gains = is_past(edge) && orientation(query, corner(edge), corner(edge + 1)) < 0 &&
                       rough_along(query, old_end, new_end) > rough_along(query, new_end, old_end);
    if (gains) visible = edge;
    doubling = doubling && gains && step < size_of(hull_);
  }
  return wrapped(visible + way);
}

bool Mesh::is_clear_of(Id triangle, const double* query) const {
  const Index edge = first_ghost - grades_[triangle];
  const double *a = corner(edge), *b = corner(edge + 1);
  const double x = b[0] - a[0], y = b[1] - a[1], u = query[0] - a[0], v = query[1] - a[1];
  const double margin = clearance_ + 0x1p-50 * (std::abs(u) + std::abs(v));
  return is_complete_ && u * y - v * x > margin * (std::abs(x) + std::abs(y));
}

std::optional<Mesh::Face> Mesh::project(const double* query, Id& triangle) const {
  const Index edge = nearest_edge(query, first_ghost - grades_[triangle]);
  const double *a = corner(edge), *b = corner(edge + 1);
  const double from_a = along(query, a, b), from_b = along(query, b, a);
  Face face{};
  std::array<double, 2> away{};  // From the nearest point
  if (from_a > 0 && from_b > 0) {
    const double height = fair_cross(query, a, b, a) / (from_a + from_b);
    if (hull_[edge].hides_samples || !(height > 0)) return {};
    triangle = hull_[edge].triangle;
    face.vertices = {hull_[edge].vertex, hull_[wrapped(edge + 1)].vertex, hull_[edge].vertex};
    face.weights = {from_b / (from_a + from_b), from_a / (from_a + from_b), 0};
    away = {height * (b[1] - a[1]), height * (a[0] - b[0])};
  } else {
    const Index place = wrapped(from_a > 0 ? edge + 1 : edge);
    const double* vertex = corner(place);
    if (along(query, vertex, corner(from_a > 0 ? place + 1 : place - 1)) > 0) return {};
    // Along a straight side, the same holds of a query behind it.
    const bool sees_next = orientation(query, vertex, corner(place + 1)) < 0;
    if (!sees_next && orientation(query, corner(place - 1), vertex) >= 0) return {};
    triangle = hull_[sees_next ? place : wrapped(place - 1)].triangle;
    face.vertices.fill(hull_[place].vertex);
    face.weights = {1, 0, 0};
    away = {query[0] - vertex[0], query[1] - vertex[1]};
  }
  const double allowed =
      std::abs(away[0]) * resolution_.rounding[0] + std::abs(away[1]) * resolution_.rounding[1];
  if (away[0] * away[0] + away[1] * away[1] > allowed) face.status = Status::outside;
  return face;
}

}  // namespace barynet
