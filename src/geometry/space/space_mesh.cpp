#include "space_mesh.hpp"

#include <mutex>

#include "barynet/core/threads.hpp"
#include "barynet/geometry/twin_check.hpp"

namespace barynet {

SpaceMesh::SpaceMesh(const Tetrahedra& mesh, const Resolution& resolution)
    : mesh_(mesh), rules_(resolution), grades_(mesh.levels.back().size()) {
  const Tetrahedra::Level& level = mesh.levels.back();
  std::vector<bool> has_twin;
  std::mutex mutex;
  parallel_ranges(size_of(level), streaming_grain / 8, [&](Index first, Index last) {
    std::vector<Slot> twins;
    for (Index number = first; number < last; ++number)
      grades_[number] = grade_of(level[number], twins);
    const std::lock_guard lock(mutex);
    if (!twins.empty()) has_twin.resize(mesh.points.size());
    for (const Slot vertex : twins) has_twin[vertex] = true;
  });
  for (Index number = 0; number < size_of(level) && !has_twin.empty(); ++number) {
    if (std::ranges::any_of(level[number].vertices, [&](Slot vertex) { return has_twin[vertex]; }))
      grades_[number] = std::min<std::int32_t>(grades_[number], thin);
  }
}

std::int32_t SpaceMesh::grade_of(const Tetrahedron& tetrahedron, std::vector<Slot>& twins) const {
  if (tetrahedron.is_gone()) return uncertified;
  if (tetrahedron.corner_of(mesh_.ghost()) < 4) return first_ghost;
  const Vector3 origin = mesh_.point(tetrahedron.vertices[0]);
  const Vector3 a = mesh_.point(tetrahedron.vertices[1]) - origin,
                b = mesh_.point(tetrahedron.vertices[2]) - origin,
                c = mesh_.point(tetrahedron.vertices[3]) - origin;
  const auto most = [&](double Vector3::*axis) {
    return std::max(std::abs(a.*axis), std::max(std::abs(b.*axis), std::abs(c.*axis)));
  };
  const Vector3 extent{most(&Vector3::x), most(&Vector3::y), most(&Vector3::z)};
  const Normal base(b, c);
  const double volume = dot(base.along, a);
  // A sample's nearest is a neighbour, and a short edge makes a small volume.
  if (volume <= 4 * twin_distance * squared_length(extent)) list_twins(tetrahedron, twins);
  // The first vertex's weight is what the others leave, and so has all their errors.
  const double error =
      base.error(a) + base.error(extent) + Normal(c, a).error(extent) + Normal(a, b).error(extent);
  const double roundings = error / volume + 8;
  if (!(volume > 0 && roundings * RoundingRules::rounding < weight_tolerance)) return thin;
  return rules_.is_flat(mesh_.corners_of(tetrahedron), volume * (1 - weight_tolerance))
             ? flat
             : static_cast<std::int32_t>(roundings);
}

void SpaceMesh::list_twins(const Tetrahedron& tetrahedron, std::vector<Slot>& twins) const {
  for (const Slot from : tetrahedron.vertices) {
    for (const Slot to : tetrahedron.vertices) {
      const Vector3 edge = mesh_.point(to) - mesh_.point(from);
      if (to != from && squared_length(edge) <= 2 * twin_distance * twin_distance)
        twins.push_back(from);
    }
  }
}

}  // namespace barynet
