#include "barynet/geometry/locator.hpp"

#include "barynet/core/hash.hpp"
#include "barynet/geometry/box.hpp"

namespace barynet {
namespace {

// A level adds a sixteenth to the cost. A walk down from it takes about five steps among scattered
// points, and sixteen among the slivers that cross a hollow.
constexpr std::uint64_t thinning = 16;
constexpr Index longest_walk = 12;
constexpr Index coarsest = 32;
// Without the hub of a wheel, a coarser level's edges would cross all its spokes.
constexpr std::uint8_t hub_triangles = 64;

}  // namespace

Locator::Locator(MatrixView points) {
  levels_.push_back({{}, {}, {}, Triangulation(points)});
  while (levels_.size() < std::tuple_size_v<Cursor> && add_level()) {
  }
}

bool Locator::add_level() {
  const Triangulation& fine = levels_.back().triangulation;
  if (fine.ghost() <= coarsest) return false;
  std::vector<std::uint8_t> triangles(fine.ghost() + 1, 0);
  for (Id t = 0; t < fine.size(); ++t) {
    for (const Id vertex : fine[t].vertices)
      triangles[vertex] += triangles[vertex] < hub_triangles ? 1 : 0;
  }
  Matrix points(0, 2);
  std::vector<Id> finer;
  std::vector<bool> is_hub;
  for (Id vertex = 0; vertex < fine.ghost(); ++vertex) {
    if (triangles[vertex] < hub_triangles && mix(~std::uint64_t{vertex}) % thinning != 0) continue;
    points.append({fine.point(vertex), 2});
    finer.push_back(vertex);
    is_hub.push_back(triangles[vertex] == hub_triangles);
  }
  Triangulation coarse(points);
  if (coarse.size() == 0) return false;
  levels_.push_back({std::move(points), std::move(finer), std::move(is_hub), std::move(coarse)});
  return true;
}

Locator::Id Locator::locate(const double* point, Cursor& cursor, Index level) const {
  const Triangulation& fine = levels_[level].triangulation;
  if (level + 1 == size_of(levels_)) return cursor[level] = fine.locate(point, cursor[level]);
  const Id near = fine.locate(point, cursor[level], longest_walk);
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

}  // namespace barynet
