#pragma once

#include <optional>

#include "barynet/geometry/simplex_finder.hpp"
#include "barynet/geometry/tangent_chart.hpp"
#include "barynet/geometry/triangulation.hpp"

namespace barynet {

/// The spherical Delaunay triangles of the directions in which 3-D samples lie from the origin.
///
/// Stereographic projection keeps circles, so they are the triangles of a plane. It is taken from
/// one of the samples, which thereby becomes that plane's ghost vertex.
class SphericalMesh {
 public:
  using Id = Triangulation::Id;

  /// In radians, what a few roundings of a direction amount to. Nearer to an arc is on it.
  static constexpr double rounding = 0x1p-48;

  /// The index must outlive this, and have no guests.
  explicit SphericalMesh(const SampleIndex& index);
  SphericalMesh(const SphericalMesh&) = delete;
  SphericalMesh& operator=(const SphericalMesh&) = delete;

  /// It may be false if the samples lie on one circle.
  [[nodiscard]] bool has_triangles() const { return any_inside_ != Triangulation::none; }
  /// They cover the whole sphere, counter-clockwise as seen from outside.
  [[nodiscard]] const Triangulation& triangles() const { return *triangles_; }
  /// Whether it lies in the samples' hull. The circle of any other holds a hemisphere.
  [[nodiscard]] bool is_inside(Id triangle) const { return behind_[triangle] == 0; }

  /// The ghost has the last number, so it trades numbers with the last sample.
  [[nodiscard]] Slot slot_of(Id vertex) const {
    return vertex == pole_ ? last_ : vertex == last_ ? pole_ : vertex;
  }
  [[nodiscard]] Id vertex_of(Slot slot) const { return slot_of(slot); }
  [[nodiscard]] Vector3 direction(Id vertex) const { return vertices_[vertex].direction; }
  /// One over the sample's distance from the origin.
  [[nodiscard]] double nearness(Id vertex) const { return vertices_[vertex].nearness; }

  /// A triangle inside the hull, with a vertex near this point of the index.
  [[nodiscard]] Id triangle_near(const double* point) const;
  /// Walks from a triangle inside the hull to the one that holds a unit vector, and gives the
  /// multiples of its vertices that sum to it, up to a factor. If there is none, the walk ends at
  /// the hull.
  [[nodiscard]] std::optional<std::array<double, 3>> walk(Vector3 query, Id& triangle) const;
  /// Where a walk has ended.
  struct Stop {
    Id triangle;
    bool inside;
    std::array<double, 3> multiples;
  };
  /// Walks to each of the index's points, in turn, from where the one before has stopped.
  void walk_along(MatrixView points, std::span<Stop> stops) const;
  /// Appends the vertices that share a triangle inside the hull with this one.
  void append_neighbours(Id vertex, std::vector<Id>& found) const;

  /// It answers as any finder does, with at most three weights that are not zero. They give a point
  /// straight below the query or, outside the hull, below the hull's nearest point.
  [[nodiscard]] std::unique_ptr<SimplexFinder> make_finder() const;

 private:
  struct Vertex {
    Vector3 direction;
    double nearness;
  };

  [[nodiscard]] Matrix project();
  /// How far inside each edge of a triangle a unit vector lies, times the edge's length.
  [[nodiscard]] std::array<double, 3> sides(Vector3 query,
                                            const Triangulation::Triangle& triangle) const;
  void mark_far_side();
  /// Calls `visit(triangle, corner)` around a vertex, until it returns true.
  template <class Visit>
  void around(Id vertex, const Visit& visit) const;

  const SampleIndex& index_;
  Id pole_ = 0;
  Id last_;
  Buffer<Vertex> vertices_;
  std::optional<Triangulation> triangles_;  // Without its points, which only its building needs
  std::vector<std::uint8_t> behind_;        // By triangle
  Id any_inside_ = Triangulation::none;
};

}  // namespace barynet
