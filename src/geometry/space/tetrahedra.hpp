#pragma once

#include <array>

#include "barynet/geometry/sample_index.hpp"
#include "barynet/geometry/tangent_chart.hpp"

namespace barynet {

/// As a `Buffer`'s, but no element of 32 bytes straddles two cache lines.
template <class T>
struct AlignedAllocator : detail::BulkAllocator<T> {
  static_assert(sizeof(T) == 32);
  T* allocate(std::size_t count) {
    auto* memory = static_cast<std::uint8_t*>(detail::allocate_bulk((count + 1) * sizeof(T)));
    const auto skipped =
        static_cast<std::uint8_t>(sizeof(T) - reinterpret_cast<std::uintptr_t>(memory) % sizeof(T));
    memory[skipped - 1] = skipped;
    return reinterpret_cast<T*>(memory + skipped);
  }
  void deallocate(T* first, std::size_t /*count*/) noexcept {
    auto* memory = reinterpret_cast<std::uint8_t*>(first);
    ::operator delete(memory - memory[-1]);
  }
};
template <class T>
using AlignedBuffer = std::vector<T, AlignedAllocator<T>>;

struct Tetrahedron {
  using Id = std::uint32_t;
  /// In the first link of one that is gone, beside the number of another that took its place.
  static constexpr Id gone = Id{1} << 31;

  std::array<Slot, 4> vertices;  ///< Their volume is positive
  /// Across the facet opposite each vertex: four times that tetrahedron, plus its far corner.
  std::array<Id, 4> links;

  [[nodiscard]] bool is_gone() const { return (links[0] & gone) != 0; }
  /// Where a vertex stands in it, or 4 if it does not.
  [[nodiscard]] int corner_of(Slot vertex) const {
    const auto is_at = [&](int corner) { return int{vertices[corner] == vertex}; };
    return 4 - 4 * is_at(0) - 3 * is_at(1) - 2 * is_at(2) - is_at(3);
  }
};

/// The corners of the facet opposite each corner, in an order that keeps the volume's sign when
/// they follow it. They turn anticlockwise as seen from outside the tetrahedron.
inline constexpr std::array<std::array<int, 3>, 4> facet_corners{
    {{1, 2, 3}, {0, 3, 2}, {0, 1, 3}, {0, 2, 1}}};

/// The Delaunay triangulation of samples in space, with ties split by the search's tilt, and those
/// of ever smaller random parts of them. Its tests are exact. One more vertex, the ghost, stands at
/// infinity and is joined to every facet of the hull.
struct Tetrahedra {
  using Id = Tetrahedron::Id;
  using Level = AlignedBuffer<Tetrahedron>;
  /// Each level has this many times the samples of the one before.
  static constexpr Index growth = 8;

  /// By slot, three coordinates and a 1. The ghost comes last, and is all zeros.
  AlignedBuffer<std::array<double, 4>> points;
  std::array<double, 3> tilt;
  std::vector<Level> levels;  ///< The coarsest first
  /// For each tetrahedron of a coarse level, one of the next that has its anchor for a vertex.
  std::vector<Buffer<Id>> finer;

  [[nodiscard]] Slot ghost() const { return static_cast<Slot>(points.size() - 1); }
  [[nodiscard]] Vector3 point(Slot slot) const { return Vector3::at(points[slot].data()); }
  using Corners = std::array<const double*, 4>;
  [[nodiscard]] Corners corners_of(const Tetrahedron& tetrahedron) const {
    const auto [a, b, c, d] = tetrahedron.vertices;
    return {points[a].data(), points[b].data(), points[c].data(), points[d].data()};
  }
  [[nodiscard]] Slot anchor_of(const Tetrahedron& tetrahedron) const {
    return tetrahedron.vertices[tetrahedron.vertices[0] == ghost() ? 1 : 0];
  }
  /// That one or, if it is gone, one near where it was.
  [[nodiscard]] static Id standing(const Tetrahedron* level, Id number) {
    while (level[number].is_gone()) number = level[number].links[0] & ~Tetrahedron::gone;
    return number;
  }
};

/// Triangulates the samples, unless its coarser levels show that this would take over `budget`
/// nanoseconds. Returns about how long it took or would take, which is infinite if it cannot be
/// done. The work is counted, not timed. `mesh` is left without levels if it is not finished.
double triangulate(const SampleIndex& index, double budget, Tetrahedra& mesh);

}  // namespace barynet
