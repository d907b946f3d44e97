#include "barynet/geometry/locator.hpp"

#include "barynet/core/hash.hpp"
#include "barynet/geometry/probe.hpp"

namespace barynet {
namespace {

// The levels add a seventh to the cost. A walk down from one takes about three steps among
// scattered points, and eight among the slivers that cross a hollow.
constexpr std::uint64_t thinning = 8;
constexpr Index longest_walk = 24;
// A weight this far below zero shows a point to be many triangles away, as among slivers.
constexpr double far_weight = 8;
constexpr Index longest_descent = 3;
constexpr Index coarsest = 32;
// Without the hub of a wheel, a coarser level's edges would cross all its spokes.
constexpr std::uint16_t hub_triangles = 64;
constexpr std::uint16_t crowd_of_triangles = 512;

/// Whether the point is likely to be more than a short walk from the triangle.
bool is_far(const Triangulation& mesh, Triangulation::Id triangle, const double* point) {
  if (!mesh.is_finite(triangle)) return false;
  double total = 0, lowest = 0;
  for (int k = 0; k < 3; ++k) {
    const double* a = mesh.point(mesh[triangle].vertices[k]);
    const double* b = mesh.point(mesh[triangle].vertices[Triangulation::next(k)]);
    const double area = (b[0] - a[0]) * (point[1] - a[1]) - (b[1] - a[1]) * (point[0] - a[0]);
    total += area;
    lowest = std::min(lowest, area);
  }
  return lowest < -far_weight * total;
}

/// Moves to the nearest neighbour while that is nearer. Returns whether it came to rest. It
/// goes round a crowded vertex, and cannot rest where that is nearer.
bool descend(const Triangulation& mesh, const std::vector<bool>& is_crowded, const double* point,
             Triangulation::Id& vertex, Index steps) {
  static const std::vector<double> tilt = tie_breaking_tilt(2);
  for (; steps > 0 && !is_crowded[vertex]; --steps) {
    const Triangulation::Id from = vertex;
    const double* here = mesh.point(from);
    const double x = 2 * (here[0] - point[0]), y = 2 * (here[1] - point[1]);
    double least = 0;
    bool is_blocked = false;
    mesh.for_each_around(from, [&](Triangulation::Id /*triangle*/, Triangulation::Id neighbour) {
      if (neighbour == mesh.ghost()) return;
      const double u = mesh.point(neighbour)[0] - here[0], v = mesh.point(neighbour)[1] - here[1];
      const double gain = u * (u + x) + v * (v + y) -
                          (tilt[0] * u + tilt[1] * v) * (tilt[0] * (u + x) + tilt[1] * (v + y));
      // A gain within rounding could lead back here.
      const double noise = 0x1p-50 * (std::abs(u * x) + std::abs(v * y));
      if (!(gain + noise < least)) return;
      is_blocked = is_blocked || is_crowded[neighbour];
      if (!is_crowded[neighbour]) least = gain + noise, vertex = neighbour;
    });
    if (vertex == from) return !is_blocked;
  }
  return false;
}

}  // namespace

Locator::Locator(MatrixView points) {
  levels_.push_back({{}, {}, {}, Triangulation(points)});
  while (levels_.size() < std::tuple_size_v<Cursor> && add_level()) {
  }
}

bool Locator::add_level() {
  const Triangulation& fine = levels_.back().triangulation;
  if (fine.ghost() <= coarsest) return false;
  std::vector<std::uint16_t> triangles(fine.ghost() + 1, 0);
  for (Id t = 0; t < fine.size(); ++t) {
    for (const Id vertex : fine[t].vertices)
      triangles[vertex] += triangles[vertex] < crowd_of_triangles ? 1 : 0;
  }
  Matrix points(0, 2);
  std::vector<Id> finer;
  std::vector<bool> is_hub;
  for (Id vertex = 0; vertex < fine.ghost(); ++vertex) {
    if (triangles[vertex] == crowd_of_triangles) levels_.back().is_crowded[vertex] = true;
    if (triangles[vertex] < hub_triangles && mix(~std::uint64_t{vertex}) % thinning != 0) continue;
    points.append({fine.point(vertex), 2});
    finer.push_back(vertex);
    is_hub.push_back(triangles[vertex] >= hub_triangles);
  }
  Triangulation coarse(points);
  if (coarse.size() == 0) return false;
  levels_.push_back({std::move(points), std::move(finer), std::move(is_hub), std::move(coarse)});
  return true;
}

Locator::Id Locator::locate(const double* point, Cursor& cursor, Index level) const {
  const Triangulation& fine = levels_[level].triangulation;
  if (level + 1 == size_of(levels_)) return cursor[level] = fine.locate(point, cursor[level]);
  const Id near = is_far(fine, cursor[level], point)
                      ? Triangulation::none
                      : fine.locate(point, cursor[level], longest_walk);
  if (near != Triangulation::none) return cursor[level] = near;

  const Level& coarse = levels_[level + 1];
  Id start = cursor[level];
  double least = infinity;
  for (const Id vertex : coarse.triangulation[locate(point, cursor, level + 1)].vertices) {
    if (vertex == coarse.triangulation.ghost()) continue;
    const double squared = coarse.is_hub[vertex]
                               ? std::numeric_limits<double>::max()
                               : squared_distance(coarse.triangulation.point(vertex), point, 2);
    if (squared < least) least = squared, start = fine.triangle_of(coarse.finer[vertex]);
  }
  return cursor[level] = fine.locate(point, start);
}

Locator::Id Locator::nearest(const double* point, Cursor& cursor, Index level) const {
  const Triangulation& fine = levels_[level].triangulation;
  const std::vector<bool>& is_crowded = levels_[level].is_crowded;
  if (level + 1 < size_of(levels_)) {
    if (descend(fine, is_crowded, point, cursor[level], longest_descent)) return cursor[level];
    static_cast<void>(nearest(point, cursor, level + 1));
    cursor[level] = levels_[level + 1].finer[cursor[level + 1]];
  }
  return descend(fine, is_crowded, point, cursor[level], fine.ghost()) ? cursor[level]
                                                                       : Triangulation::none;
}

}  // namespace barynet
