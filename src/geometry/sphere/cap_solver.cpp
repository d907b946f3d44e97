// First Wolfe's method finds the nearest point of the sites' cone. If that is the query, the
// simplex method then exchanges corners until the triangle's circle is empty.

#include "cap_solver.hpp"

namespace barynet {
namespace {

constexpr double rounding = SphericalMesh::rounding;
/// A site must be this far inside a circle, as a share of its height. The tilt is far larger.
constexpr double least_depth = 1e-13;

/// The rows of the inverse of the matrix whose columns these are.
std::array<Vector3, 3> duals(Vector3 a, Vector3 b, Vector3 c) {
  const Vector3 first = cross(b, c);
  const double per_volume = 1 / dot(a, first);
  return {per_volume * first, per_volume * cross(c, a), per_volume * cross(a, b)};
}

}  // namespace

CapSolver::Foot CapSolver::foot_at(const Site& site) {
  const auto [x, y, z] = site.at;
  const double sine = std::sqrt(x * x + y * y);
  if (z <= 0 || sine == 0) return {{&site, &site}, {1, 0}, {0, 0, 1}, z <= 0 ? 1 - z : 0};
  return {{&site, &site}, {1, 0}, {-z * x / sine, -z * y / sine, sine}, sine};
}

CapSolver::Foot CapSolver::foot_on(const Site& a, const Site& b) {
  const Vector3 normal = cross(a.at, b.at);
  const std::array multiples{b.at.x * normal.y - b.at.y * normal.x,
                             a.at.y * normal.x - a.at.x * normal.y};
  if (multiples[0] <= 0 || multiples[1] <= 0) return foot_at(a.height <= b.height ? a : b);
  const Vector3 outward = std::copysign(1 / length(normal), normal.z) * normal;
  return {{&a, &b}, multiples, outward, outward.z};
}

const CapSolver::Site* CapSolver::best_along(Vector3 normal) const {
  const Site* best = nullptr;
  double highest = 0;
  for (const Site& site : sites_) {
    const double ahead = dot(site.at, normal);
    if (ahead <= rounding || ahead <= highest * site.height) continue;
    highest = ahead / site.height;
    best = &site;
  }
  return best;
}

SphericalFace CapSolver::solve(Vector3 query, std::span<const SphericalMesh::Id> vertices) {
  const TangentChart chart(query);
  sites_.clear();
  for (const SphericalMesh::Id vertex : vertices) {
    const Vector3 step = mesh_.direction(vertex) - query;
    const auto [x, y] = chart.offset(mesh_.direction(vertex));
    const double squared = squared_length(step);
    sites_.push_back({{x, y, 1 - squared / 2}, squared - std::pow(dot(step, tilt_), 2), vertex});
  }
  Foot foot = foot_at(*std::ranges::min_element(sites_, {}, &Site::height));
  while (foot.distance > rounding) {
    const Site* next = best_along(foot.outward);
    if (next == nullptr) return shortest_arc(foot);
    const auto [a, b] = foot.ends;
    if (a != b && std::ranges::all_of(duals(a->at, b->at, next->at),
                                      [](Vector3 dual) { return dual.z >= 0; })) {
      return smallest_cap({a, b, next});
    }
    const Foot nearer =
        std::ranges::min({foot_on(*a, *next), foot_on(*b, *next)}, {}, &Foot::distance);
    if (nearer.distance >= foot.distance) return shortest_arc(foot);
    foot = nearer;
  }
  // The query is on an arc, which need not be a Delaunay edge.
  const auto [a, b] = foot.ends;
  const Site* third = a == b ? nullptr : best_along(foot.outward);
  if (a != b && third == nullptr) third = best_along(-1 * foot.outward);
  return third == nullptr ? shortest_arc(foot) : smallest_cap({a, b, third});
}

/// Along a great circle, sites between the ends take their places.
SphericalFace CapSolver::shortest_arc(Foot foot) const {
  for (const Site& site : sites_) {
    if (foot.ends[0] == foot.ends[1] || dot(site.at, foot.outward) < -2 * rounding) continue;
    for (int end = 0; end < 2; ++end) {
      if (site.height >= foot.ends[end]->height) continue;
      const Foot shorter = foot_on(site, *foot.ends[1 - end]);
      if (shorter.ends[0] == shorter.ends[1]) continue;
      foot = shorter;
      break;
    }
  }
  return {foot.ends[0] == foot.ends[1] ? 1 : 2,
          {foot.ends[0]->vertex, foot.ends[1]->vertex},
          {foot.multiples[0], foot.multiples[1]},
          foot.distance <= rounding,
          foot.distance >= 1};
}

SphericalFace CapSolver::smallest_cap(Corners corners) const {
  std::array<Vector3, 3> inverse = duals(corners[0]->at, corners[1]->at, corners[2]->at);
  // Every exchange lowers the cap or leaves the weights as they are. The limit ends the latter.
  for (Index step = 0; step < 4 * size_of(sites_); ++step) {
    const Vector3 plane = corners[0]->height * inverse[0] + corners[1]->height * inverse[1] +
                          corners[2]->height * inverse[2];
    const Site* entering = nullptr;
    double deepest = 1 + least_depth;
    for (const Site& site : sites_) {
      const double depth = dot(plane, site.at) / site.height;
      if (depth <= deepest ||
          std::ranges::any_of(corners, [&](const Site* own) { return own->vertex == site.vertex; }))
        continue;
      deepest = depth;
      entering = &site;
    }
    if (entering == nullptr) break;
    int leaving = -1;
    double least = infinity;
    for (int k = 0; k < 3; ++k) {
      const double rate = dot(inverse[k], entering->at);
      if (rate <= least_depth || std::max(inverse[k].z, 0.0) / rate >= least) continue;
      least = std::max(inverse[k].z, 0.0) / rate;
      leaving = k;
    }
    if (leaving < 0) break;
    corners[leaving] = entering;
    inverse = duals(corners[0]->at, corners[1]->at, corners[2]->at);
  }
  SphericalFace face{.count = 3, .inside = true};
  for (int k = 0; k < 3; ++k) {
    face.vertices[k] = corners[k]->vertex;
    face.multiples[k] = std::max(inverse[k].z, 0.0);
  }
  return face;
}

}  // namespace barynet
