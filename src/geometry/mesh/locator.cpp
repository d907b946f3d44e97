#include "barynet/geometry/locator.hpp"

#include <numeric>

#include "barynet/core/hash.hpp"
#include "barynet/geometry/box.hpp"

namespace barynet {
namespace {

// The levels add a seventh to the cost. A walk down from one takes about three steps among
// scattered points, and eight among the slivers that cross a hollow.
constexpr std::uint64_t thinning = 8;
constexpr Index longest_walk = 24;
// A weight this far below zero shows a point to be many triangles away, as among slivers.
constexpr double far_weight = 8;
constexpr Index coarsest = 32;
// Without the hub of a wheel, a coarser level's edges would cross all its spokes.
constexpr std::uint8_t hub_triangles = 64;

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

/// Moves each triangle to its point's, or near it if rounding misleads or the walk is very long. A
/// step has no branch to mispredict, and needs nothing from the step before it.
void walk_together(const Triangulation& mesh, MatrixView points,
                   std::span<Triangulation::Id> triangles) {
  using Id = Triangulation::Id;
  constexpr Id most_steps = 128;
  std::array<std::uint16_t, Locator::most_together> walkers;
  Index count = points.rows();
  std::iota(walkers.begin(), walkers.begin() + count, 0);
  const Id ghost = mesh.ghost();
  for (Id step = 0; step < most_steps && count > 0; ++step) {
    // Always the same choice would follow a strip of slivers for as long as it hides the point.
    const unsigned choices =
        (step * 0x9e3779b9U >> 31) != 0 ? 0b00'01'00'10'00'01'00'00U : 0b10'10'10'10'01'01'00'00U;
    Index kept = 0;
    for (const std::uint16_t k : std::span(walkers).first(count)) {
      const Triangulation::Triangle& here = mesh[triangles[k]];
      const double* p = points.data() + 2 * Index{k};
      double x[3], y[3];
      Id is_finite = 1;
      for (int i = 0; i < 3; ++i) {
        is_finite &= Id{here.vertices[i] != ghost};
        const double* corner = mesh.point(std::min(here.vertices[i], ghost - 1));
        x[i] = corner[0] - p[0], y[i] = corner[1] - p[1];
      }
      const unsigned hidden = unsigned{x[1] * y[2] < x[2] * y[1]} |
                              unsigned{x[2] * y[0] < x[0] * y[2]} << 1 |
                              unsigned{x[0] * y[1] < x[1] * y[0]} << 2;
      const Id walks = is_finite & Id{hidden != 0};
      const Id onward = here.links[choices >> 2 * hidden & 3] >> 2;
      triangles[k] = (onward & -walks) | (triangles[k] & (walks - 1));
      __builtin_prefetch(&mesh[triangles[k]]);
      __builtin_prefetch(&mesh[triangles[k]].links[2]);
      walkers[kept] = k;
      kept += walks;
    }
    count = kept;
  }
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

  const Id start = start_below(level + 1, locate(point, cursor, level + 1), point);
  return cursor[level] = fine.locate(point, start);
}

/// A triangle of the next finer level, at the vertex of this one that is nearest to the point.
Locator::Id Locator::start_below(Index level, Id triangle, const double* point) const {
  const Level& coarse = levels_[level];
  const Id ghost = coarse.triangulation.ghost();
  // Each distance carries its corner in its last bits, so that no branch is needed.
  auto least = ~std::uint64_t{0};
  for (std::uint64_t k = 0; k < 3; ++k) {
    const Id vertex = coarse.triangulation[triangle].vertices[k],
             real = std::min(vertex, ghost - 1);
    const auto bits =
        std::bit_cast<std::uint64_t>(squared_distance(coarse.triangulation.point(real), point, 2));
    const std::uint64_t rank =
        2 * std::uint64_t{vertex == ghost} + std::uint64_t{coarse.is_hub[real]};
    least = std::min(least, rank << 62 | (bits >> 4 << 2) | k);
  }
  return levels_[level - 1].triangulation.triangle_of(
      coarse.finer[coarse.triangulation[triangle].vertices[least & 3]]);
}

/// The finest level in which most points are a short walk from the one before.
Index Locator::level_for(MatrixView points, Cursor& cursor) const {
  constexpr Index trials = 5, short_walk = 6;
  std::array<Index, trials> levels;
  for (Index k = 0; k < trials; ++k) {
    const Index row = (points.rows() - 1) * k / trials;
    const double* point = points.row(row).data();
    const double* next = points.row(std::min(row + 1, points.rows() - 1)).data();
    for (levels[k] = 0; levels[k] + 1 < size_of(levels_); ++levels[k]) {
      const Id from = locate(point, cursor, levels[k]);
      if (levels_[levels[k]].triangulation.locate(next, from, short_walk) != Triangulation::none)
        break;
    }
  }
  std::ranges::sort(levels);
  return levels[trials / 2];
}

void Locator::locate_all(MatrixView points, Cursor& cursor, std::span<Id> triangles) const {
  assert(points.rows() > 0 && points.rows() <= most_together);
  Index level = level_for(points, cursor);
  // Each of a few runs starts where its first point is.
  constexpr Index run = 4;
  for (Index k = 0; k < points.rows(); ++k)
    triangles[k] = k % run == 0 ? locate(points.row(k).data(), cursor, level) : triangles[k - 1];
  for (;; --level) {
    const Triangulation& mesh = levels_[level].triangulation;
    for (Index k = 0; k < points.rows(); ++k) {
      // A walk ends at the first ghost's triangle that it meets.
      if (!mesh.is_finite(triangles[k]))
        triangles[k] = mesh[triangles[k]].neighbour(mesh[triangles[k]].corner_of(mesh.ghost()));
    }
    walk_together(mesh, points, triangles);
    if (level == 0) break;
    for (Index k = 0; k < points.rows(); ++k)
      triangles[k] = start_below(level, triangles[k], points.row(k).data());
  }
  for (Index k = 0; k < points.rows(); ++k) {
    const double* point = points.row(k).data();
    const Id near = triangulation().locate(point, triangles[k], longest_walk);
    triangles[k] = cursor[0] = near != Triangulation::none ? near : locate(point, cursor);
  }
}

}  // namespace barynet
