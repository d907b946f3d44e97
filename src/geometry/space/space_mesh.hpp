#pragma once

#include "barynet/geometry/swept_mesh.hpp"
#include "rounding.hpp"

namespace barynet {

/// The finest level of the tetrahedra, graded for sweeps. These leave the queries that need more
/// than double precision, and all where walks are long.
class SpaceMesh final : public SweptMesh {
 public:
  using Id = Tetrahedron::Id;

  /// Both must outlive this.
  SpaceMesh(const Tetrahedra& mesh, const Resolution& resolution);

  [[nodiscard]] const Tetrahedra& tetrahedra() const { return mesh_; }
  [[nodiscard]] const RoundingRules& rules() const { return rules_; }
  [[nodiscard]] std::span<const std::int32_t> grades() const { return grades_; }

  /// Answers the rows from `first` on, but for those that it lists in ascending order. Those
  /// outside the hull are among them if it `projects`, and else get any face. It starts at the
  /// `cursor`, any tetrahedron's number, and leaves that where it ends.
  void weigh(SparseWeights& found, Index first, bool projects, Id& cursor, Rows& left) const;
  void interpolate(MatrixView queries, Index first, Index last, const LinearField& field,
                   Rows& left) const override;

 private:
  [[nodiscard]] std::int32_t grade_of(const Tetrahedron& tetrahedron,
                                      std::vector<Slot>& twins) const;
  void list_twins(const Tetrahedron& tetrahedron, std::vector<Slot>& twins) const;

  const Tetrahedra& mesh_;
  RoundingRules rules_;
  Buffer<std::int32_t> grades_;
};

/// Twice the area of a triangle as seen along each axis, and a bound on each of their two terms.
struct Normal {
  Normal(Vector3 u, Vector3 v)
      : along(cross(u, v)),
        sizes{std::abs(u.y * v.z) + std::abs(u.z * v.y), std::abs(u.z * v.x) + std::abs(u.x * v.z),
              std::abs(u.x * v.y) + std::abs(u.y * v.x)} {}

  /// In roundings, for the product with an offset of up to these sizes. Each term has one for each
  /// of its three differences, two in the normal and three in the sum.
  [[nodiscard]] double error(Vector3 offset) const {
    return 8 * dot(sizes, {std::abs(offset.x), std::abs(offset.y), std::abs(offset.z)});
  }

  Vector3 along, sizes;
};

}  // namespace barynet
