#pragma once

#include <array>
#include <cstdint>

#include "barynet/core/matrix.hpp"

namespace barynet {

/// The Delaunay triangulation of points in the plane, with ties split by the search's tilt. Its
/// tests are exact, so the triangles do not depend on row order, though their numbers do.
///
/// A vertex's number is its row. One more, the ghost, stands at infinity and is joined to every
/// point on the hull's boundary, so that each triangle has three neighbours.
class Triangulation {
 public:
  using Id = std::uint32_t;
  static constexpr Id none = ~Id{0};
  static constexpr Index max_points = Index{1} << 29;

  struct Triangle {
    std::array<Id, 3> vertices;  ///< Counter-clockwise
    /// Across the edge opposite each vertex: four times that triangle, plus its far corner.
    std::array<Id, 3> links;

    [[nodiscard]] Id neighbour(int corner) const { return links[corner] >> 2; }
    /// Which of that neighbour's corners is not on the shared edge.
    [[nodiscard]] int far_corner(int corner) const { return static_cast<int>(links[corner] & 3); }
    /// Where a vertex of this triangle stands in it.
    [[nodiscard]] int corner_of(Id vertex) const {
      return int{vertices[1] == vertex} + 2 * int{vertices[2] == vertex};
    }
  };
  /// The corners that follow and precede one, counter-clockwise.
  [[nodiscard]] static constexpr int next(int corner) { return (9 >> 2 * corner) & 3; }
  [[nodiscard]] static constexpr int previous(int corner) { return (18 >> 2 * corner) & 3; }

  /// Quick if nearby rows are nearby points, as in a k-d tree. The points must outlive this.
  explicit Triangulation(MatrixView points);

  /// Counts the ghost's triangles too. Zero if all points are on one line.
  [[nodiscard]] Index size() const { return size_of(triangles_); }
  [[nodiscard]] const Triangle& operator[](Id triangle) const { return triangles_[triangle]; }
  [[nodiscard]] std::span<const Triangle> triangles() const { return triangles_; }
  [[nodiscard]] Id ghost() const { return static_cast<Id>(points_.rows()); }
  [[nodiscard]] bool is_finite(Id triangle) const {
    const auto& [a, b, c] = triangles_[triangle].vertices;
    return a != ghost() && b != ghost() && c != ghost();
  }
  /// One of the triangles at a vertex or the ghost. Of equal points, all but one have `none`.
  [[nodiscard]] Id triangle_of(Id vertex) const { return triangle_of_[vertex]; }
  [[nodiscard]] const double* point(Id vertex) const { return points_.data() + 2 * Index{vertex}; }

  /// Calls `visit(triangle, neighbour)` for each of a vertex's triangles and edges in turn.
  template <class Visit>
  void for_each_around(Id vertex, const Visit& visit) const {
    Id triangle = triangle_of_[vertex];
    do {
      const int after = next(triangles_[triangle].corner_of(vertex));
      visit(triangle, triangles_[triangle].vertices[after]);
      triangle = triangles_[triangle].neighbour(after);
    } while (triangle != triangle_of_[vertex]);
  }

  /// Walks from `start` to a finite triangle that holds the point, edges included, or else to a
  /// ghost's triangle whose edge on the hull the point is strictly beyond. Gives `none` if it
  /// runs out of steps.
  [[nodiscard]] Id locate(const double* point, Id start, Index steps = none) const;

 private:
  class Builder;

  MatrixView points_;
  Buffer<Triangle> triangles_;
  Buffer<Id> triangle_of_;
};

}  // namespace barynet
