#pragma once

#include "barynet/geometry/spherical_mesh.hpp"

namespace barynet {

/// Up to three vertices, and the multiples of their directions that sum to a query's or, outside
/// the hull, to that of the hull's nearest point.
struct SphericalFace {
  int count = 0;
  std::array<SphericalMesh::Id, 3> vertices{};
  std::array<double, 3> multiples{};  ///< Up to a common factor
  bool inside = false;
  /// Whether every vertex on offer is a quarter turn away or more. The face is then the nearest.
  bool is_remote = false;
};

/// Finds a query's face among a few vertices, where the mesh has no triangle for it.
class CapSolver {
 public:
  explicit CapSolver(const SphericalMesh& mesh)
      : mesh_(mesh), tilt_(Vector3::at(tie_breaking_tilt(3).data())) {}

  /// The query is a unit vector, and there is at least one vertex.
  [[nodiscard]] SphericalFace solve(Vector3 query, std::span<const SphericalMesh::Id> vertices);

 private:
  /// In the frame in which the query is (0, 0, 1), so that small offsets keep their digits.
  struct Site {
    Vector3 at;
    double height;  ///< The squared distance, tilted to split ties
    SphericalMesh::Id vertex;
  };
  /// The nearest point of an arc, or of a lone site if both ends are the same.
  struct Foot {
    std::array<const Site*, 2> ends;
    std::array<double, 2> multiples;
    Vector3 outward;  ///< The unit normal of the great circle that parts it from the query
    double distance;  ///< Grows with the angle
  };
  using Corners = std::array<const Site*, 3>;

  [[nodiscard]] static Foot foot_at(const Site& site);
  [[nodiscard]] static Foot foot_on(const Site& a, const Site& b);
  /// The site that lies farthest along a unit vector, for its distance. Null if none lies ahead.
  [[nodiscard]] const Site* best_along(Vector3 normal) const;
  [[nodiscard]] SphericalFace shortest_arc(Foot foot) const;
  [[nodiscard]] SphericalFace smallest_cap(Corners corners) const;

  const SphericalMesh& mesh_;
  Vector3 tilt_;
  std::vector<Site> sites_;
};

}  // namespace barynet
