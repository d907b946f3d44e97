#pragma once

#include <vector>

#include "barynet/geometry/triangulation.hpp"

namespace barynet {

/// A triangulation, and ever coarser ones of samples of its points (Devillers's hierarchy). A walk
/// that grows long goes on in the next coarser one, so that it costs the logarithm of its length.
class Locator {
 public:
  using Id = Triangulation::Id;
  /// Where one thread's last walks ended, the finest first.
  using Cursor = std::array<Id, 12>;

  /// The points must be distinct, and outlive this.
  explicit Locator(MatrixView points);

  [[nodiscard]] const Triangulation& triangulation() const { return levels_[0].triangulation; }

  /// As `Triangulation::locate`. There must be a triangle.
  [[nodiscard]] Id locate(const double* point, Cursor& cursor) const {
    return locate(point, cursor, 0);
  }

  /// The vertex that is nearest to the point, in the metric that breaks ties. The cursor holds
  /// vertices here. There must be a triangle. Gives `none` if the way leads to a crowded vertex.
  [[nodiscard]] Id nearest(const double* point, Cursor& cursor) const {
    return nearest(point, cursor, 0);
  }

  /// Whether a vertex has too many neighbours to go through, as at a wheel's middle or a parabola's
  /// end.
  [[nodiscard]] bool is_crowded(Id vertex) const { return levels_[0].is_crowded[vertex]; }

 private:
  struct Level {
    Matrix points;
    std::vector<Id> finer;     ///< Each vertex's number in the level before
    std::vector<bool> is_hub;  ///< Whether it has very many triangles there
    Triangulation triangulation;
    std::vector<bool> is_crowded = std::vector<bool>(triangulation.ghost());
  };

  bool add_level();
  [[nodiscard]] Id locate(const double* point, Cursor& cursor, Index level) const;
  [[nodiscard]] Id nearest(const double* point, Cursor& cursor, Index level) const;

  std::vector<Level> levels_;
};

}  // namespace barynet
