#pragma once

#include <span>
#include <vector>

#include "barynet/geometry/box.hpp"

namespace barynet {

/// The most points in a grid or layout.
inline constexpr Index max_points = 1'000'000'000'000;

/// Evenly spaced points, ends included, with the last axis fastest.
class Grid {
 public:
  /// The `logged` axes are even in their logarithms, so their bounds must be above 0.
  Grid(std::vector<Index> counts, Box bounds, std::vector<bool> logged = {});

  /// The product of the counts. Refuses one past `max_points`.
  [[nodiscard]] static Index size_for(std::span<const Index> counts);
  /// The counts on each axis that come nearest to that spacing.
  [[nodiscard]] static std::vector<Index> counts_for_spacing(const Box& bounds, double spacing);

  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] Matrix points(Index first, Index count, Index stride = 1) const;

 private:
  [[nodiscard]] double coordinate(Index axis, Index k) const;

  std::vector<Index> counts_;
  Box bounds_;
  std::vector<bool> logged_;
  Index size_;
  std::vector<double> steps_;
};

}  // namespace barynet
