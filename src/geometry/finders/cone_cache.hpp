#pragma once

#include <array>
#include <vector>

#include "barynet/geometry/search.hpp"
#include "barynet/geometry/sparse_weights.hpp"

namespace barynet {

/// Corners and edges of a 2-D or 3-D hull, each with the cone of directions between those from
/// which it has been found nearest. The directions of a face are a convex set, so any other query
/// in that cone has its nearest point on the same face.
class ConeCache {
 public:
  /// A query must be farther than `clear_of_hull` from its face.
  ConeCache(const SampleIndex& index, double clear_of_hull)
      : index_(index), clear_of_hull_(clear_of_hull) {}

  /// Ignores a search that ended on another kind of face.
  void insert(const Search& search, bool provisional);

  [[nodiscard]] bool is_empty() const { return cones_.empty(); }

  enum class Match { none, certified, provisional };
  /// Writes the row if its query lies in one of the `tries` cones that were used last.
  Match answer(SparseWeights& found, Index row, Index tries);

  static constexpr Index most_cones = 256;

 private:
  using Vector = std::array<double, 3>;
  struct Cone {
    Vector origin;
    Vector along;  ///< Its product with an offset is the second vertex's weight
    Vector axis;   ///< Of an edge; a corner in 2-D is an upright edge. Zero for a corner in 3-D
    std::array<Slot, 2> vertices;
    bool is_provisional;
    std::vector<Vector> rays{};   ///< Unit vectors, anticlockwise
    std::vector<Vector> walls{};  ///< Inward normals, at most a unit long

    void widen_about_edge(const Vector& offset);
    void widen_about_corner(const Vector& offset);
  };

  [[nodiscard]] Vector offset(const double* point, const Vector& origin) const;
  Cone& cone_of(std::array<Slot, 2> vertices, bool provisional);

  const SampleIndex& index_;
  double clear_of_hull_;
  std::vector<Cone> cones_;
  std::vector<std::uint16_t> order_;  // The last used first
};

}  // namespace barynet
