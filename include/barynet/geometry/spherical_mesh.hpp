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

  /// The one of these points to project from, whatever their order.
  [[nodiscard]] static Vector3 pole_of(MatrixView points);

  /// The index must outlive this. If it lacks the pole, the ghost's triangles have no slot for it.
  SphericalMesh(const SampleIndex& index, Vector3 pole);
  SphericalMesh(const SphericalMesh&) = delete;
  SphericalMesh& operator=(const SphericalMesh&) = delete;

  [[nodiscard]] Vector3 pole() const { return pole_point_; }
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

  /// A ball about a point of the sphere, in the index's coordinates. It is a little too large, so
  /// that it holds any sample that could tie.
  struct Cap {
    Vector3 centre;
    double radius;
  };
  [[nodiscard]] Cap cap_of(Id triangle) const;
  /// The hemispheres beyond the hull's edges.
  [[nodiscard]] std::vector<Cap> caps_beyond_hull() const;
  /// Appends the triangles whose caps must hold no further sample, for the answer at a stop to
  /// stand. Returns whether it needs that of the hull's too. `left_out` is null, or the query.
  bool append_support(const Stop& stop, const double* left_out, std::vector<Id>& found) const;
  /// The triangle's vertex at this point of the index, or `none`.
  [[nodiscard]] Id vertex_at(const double* point, Id triangle) const;

  /// It answers as any finder does, with at most three weights that are not zero. They give a point
  /// straight below the query or, outside the hull, below the hull's nearest point. The index
  /// holds every sample in `known` or, if that is null, all of them.
  [[nodiscard]] std::unique_ptr<SimplexFinder> make_finder(const Region* known) const;
  /// Answers the piece's rows again, each as if the samples that it ignores were absent. Those
  /// must have decided its earlier answers, and the index must hold all samples.
  void weigh_without(const std::function<std::span<const Slot>(Index row)>& ignored, bool leave_out,
                     SparseWeights& piece) const;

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
  [[nodiscard]] Cap cap_through(Vector3 point, Vector3 axis) const;
  /// Calls `visit(triangle, corner)` around a vertex, until it returns true.
  template <class Visit>
  void around(Id vertex, const Visit& visit) const {
    const Id first = triangles_->triangle_of(vertex);
    if (first == Triangulation::none) return;
    Id triangle = first;
    do {
      const int corner = triangles()[triangle].corner_of(vertex);
      if (visit(triangle, corner)) return;
      triangle = triangles()[triangle].neighbour(Triangulation::next(corner));
    } while (triangle != first);
  }

  const SampleIndex& index_;
  Vector3 pole_point_;
  Id pole_;
  Id last_;
  Buffer<Vertex> vertices_;
  std::optional<Triangulation> triangles_;  // Without its points, which only its building needs
  std::vector<std::uint8_t> behind_;        // By triangle
  Id any_inside_ = Triangulation::none;
};

}  // namespace barynet
