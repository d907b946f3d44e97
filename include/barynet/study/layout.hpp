#pragma once

#include <cstdint>
#include <optional>

#include "barynet/study/grid.hpp"

namespace barynet {

enum class Layout { grid, random, sobol, clustered };

/// Points in a box. Each depends on its number alone, so ranks can make any share of them.
class PointLayout {
 public:
  /// A grid takes the same count on each axis, so its size is only near `count`.
  [[nodiscard]] static PointLayout with_count(Layout layout, const Box& bounds, Index count,
                                              std::uint64_t seed);
  /// As many points as a grid of that spacing has.
  [[nodiscard]] static PointLayout with_spacing(Layout layout, const Box& bounds, double spacing,
                                                std::uint64_t seed);

  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] Matrix points(Index first, Index count) const;

 private:
  PointLayout(Layout layout, const Box& bounds, const std::vector<Index>& counts,
              std::uint64_t seed);

  Layout layout_;
  Box bounds_;
  Index size_;
  std::uint64_t seed_;
  std::optional<Grid> grid_;
};

}  // namespace barynet
