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
  [[nodiscard]] std::vector<double> axis(Index number) const;

 private:
  [[nodiscard]] double coordinate(Index axis, Index k) const;

  std::vector<Index> counts_;
  Box bounds_;
  std::vector<bool> logged_;
  Index size_;
  std::vector<double> steps_;
};

/// The first and last centres of the fewest cells that cover a box, with their edges at multiples
/// of their sizes. Maps of one cell size then line up, wherever their samples end.
[[nodiscard]] Box centres_covering(const Box& box, std::span<const double> cells);
/// The same where two axes are degrees. No centre passes a pole or comes round again.
[[nodiscard]] Box centres_on_sphere(const Box& box, std::span<const double> cells, Index east,
                                    Index north);
/// The points on each axis, a step apart from the lower bound. Lowers each upper bound to the last.
[[nodiscard]] std::vector<Index> fit_steps(Box& bounds, std::span<const double> steps);

}  // namespace barynet
