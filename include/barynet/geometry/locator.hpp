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

  static constexpr Index most_together = 256;
  /// The same for each of up to so many points. Their walks take turns, which is much quicker where
  /// they are long, as among slivers.
  void locate_all(MatrixView points, Cursor& cursor, std::span<Id> triangles) const;

 private:
  struct Level {
    Matrix points;
    std::vector<Id> finer;     ///< Each vertex's number in the level before
    std::vector<bool> is_hub;  ///< Whether it has very many triangles there
    Triangulation triangulation;
  };

  bool add_level();
  [[nodiscard]] Id locate(const double* point, Cursor& cursor, Index level) const;
  [[nodiscard]] Index level_for(MatrixView points, Cursor& cursor) const;
  [[nodiscard]] Id start_below(Index level, Id triangle, const double* point) const;

  std::vector<Level> levels_;
};

}  // namespace barynet
