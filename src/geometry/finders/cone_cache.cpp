#include "cone_cache.hpp"

#include <algorithm>
#include <cmath>

namespace barynet {
namespace {

using Vector = std::array<double, 3>;

// A cone grows only by angles far above the margin, which is far above the rounding of its walls.
constexpr double least_growth = 0x1p-16;
constexpr double margin = 0x1p-30;
constexpr double flat = 0x1p-40;
constexpr Index most_rays = 32;
// The first two rays make the first walls, whose directions err by a rounding over this angle.
constexpr double least_first_angle = 0x1p-8;

double dot(const Vector& a, const Vector& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }
double length(const Vector& a) { return std::sqrt(dot(a, a)); }
Vector scaled(const Vector& a, double by) { return {a[0] * by, a[1] * by, a[2] * by}; }
Vector cross(const Vector& a, const Vector& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

}  // namespace

void ConeCache::Cone::widen_about_edge(const Vector& offset) {
  Vector wall = cross(axis, offset);
  if (!(length(wall) > least_growth * length(offset))) return;
  wall = scaled(wall, 1 / length(wall));
  const Vector ray = cross(wall, axis);
  if (walls.empty()) {
    rays = {ray};
    walls = {wall, scaled(wall, -1)};
    return;
  }
  // The first ray tells the two sides apart, since the whole cone is under half a turn.
  const Index side = dot(wall, rays[0]) > 0 ? 0 : 1;
  if (dot(walls[side], ray) < -least_growth) walls[side] = scaled(wall, side == 0 ? 1 : -1);
}

void ConeCache::Cone::widen_about_corner(const Vector& offset) {
  const Vector ray = scaled(offset, 1 / length(offset));
  if (rays.size() == 1 && length(cross(rays[0], ray)) < least_first_angle) return;
  if (rays.size() < 2) return rays.push_back(ray);
  if (walls.empty()) walls = {cross(rays[0], rays[1]), cross(rays[1], rays[0])};
  if (std::ranges::all_of(walls, [&](const Vector& w) { return dot(w, ray) > -least_growth; }))
    return;

  // The ray replaces those between the walls that it lies beyond or, as a grid's line does, on.
  const Index count = size_of(rays);
  std::vector<Vector> kept;
  Index gaps = 0;
  for (Index i = 0; i < count; ++i) {
    const bool beyond = dot(walls[i], ray) < flat;
    const bool beyond_last = dot(walls[(i + count - 1) % count], ray) < flat;
    if (!beyond || !beyond_last) kept.push_back(rays[i]);
    if (beyond && !beyond_last) kept.push_back(ray), ++gaps;
  }
  if (gaps != 1 || kept.size() < 3 || size_of(kept) > most_rays) return;
  rays = std::move(kept);
  walls.clear();
  for (Index i = 0; i < size_of(rays); ++i)
    walls.push_back(cross(rays[i], rays[(i + 1) % rays.size()]));
}

Vector ConeCache::offset(const double* point, const Vector& origin) const {
  return {point[0] - origin[0], point[1] - origin[1],
          index_.dimension() == 3 ? point[2] - origin[2] : 0};
}

ConeCache::Cone& ConeCache::cone_of(std::array<Slot, 2> vertices, bool provisional) {
  auto place = std::ranges::find_if(order_, [&](Index at) {
    return cones_[at].vertices == vertices && cones_[at].is_provisional == provisional;
  });
  if (place == order_.end()) {
    if (size_of(cones_) < most_cones) {
      order_.push_back(static_cast<std::uint16_t>(cones_.size()));
      cones_.emplace_back();
    }
    place = order_.end() - 1;
    const Vector origin = offset(index_.point(vertices[0]), {});
    const Vector edge = offset(index_.point(vertices[1]), origin);
    const double reciprocal = vertices[0] == vertices[1] ? 0 : 1 / length(edge);
    const Vector axis = index_.dimension() == 2 ? Vector{0, 0, 1} : scaled(edge, reciprocal);
    cones_[*place] = {origin, scaled(axis, reciprocal), axis, vertices, provisional};
  }
  std::rotate(order_.begin(), place, place + 1);
  return cones_[order_[0]];
}

void ConeCache::insert(const Search& search, bool provisional) {
  const Index d = index_.dimension();
  if (search.inside || d > 3 || size_of(search.vertices) >= d) return;
  const auto [first, second] = std::ranges::minmax(search.vertices);
  Cone& cone = cone_of({first, second}, provisional);
  const Vector away = offset(search.probe.query(), cone.origin);
  // Nearer than this, the direction is blurred by what the search allows for rounding.
  const double clearance = length(cone.axis == Vector{} ? away : cross(cone.axis, away));
  if (!(clearance * margin > clear_of_hull_)) return;
  if (cone.axis == Vector{}) return cone.widen_about_corner(away);
  cone.widen_about_edge(away);
}

ConeCache::Match ConeCache::answer(SparseWeights& found, Index row, Index tries) {
  const double* query = found.points.row(row).data();
  const auto last = order_.begin() + std::min(tries, size_of(order_));
  for (auto place = order_.begin(); place != last; ++place) {
    const Cone& cone = cones_[*place];
    const Vector away = offset(query, cone.origin);
    const double weight = dot(cone.along, away);
    if (weight < 0 || weight > 1 || cone.walls.empty()) continue;
    const double reach = std::abs(away[0]) + std::abs(away[1]) + std::abs(away[2]);
    const double least = margin * reach + clear_of_hull_;
    if (!std::ranges::all_of(cone.walls, [&](const Vector& w) { return dot(w, away) > least; }))
      continue;
    // One rounding for each offset, and three for their product with `along`.
    const double error = 0x1p-51 * reach * length(cone.along);
    if (weight < error || weight > 1 - error || error > weight_tolerance) continue;

    found.set(row, cone.vertices, std::array{1 - weight, weight});
    found.status[row] = Status::outside;
    std::rotate(order_.begin(), place, place + 1);
    return cone.is_provisional ? Match::provisional : Match::certified;
  }
  return Match::none;
}

}  // namespace barynet
