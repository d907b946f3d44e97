#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "barynet/core/matrix.hpp"

namespace barynet {

/// An axis-aligned box, ends included.
struct Box {
  std::vector<double> lower;
  std::vector<double> upper;

  [[nodiscard]] static Box empty(Index dimension) {
    return {std::vector(dimension, infinity), std::vector(dimension, -infinity)};
  }
  [[nodiscard]] static Box everything(Index dimension) {
    return {std::vector(dimension, -infinity), std::vector(dimension, infinity)};
  }
  [[nodiscard]] static Box around(MatrixView points);

  [[nodiscard]] Index dimension() const { return size_of(lower); }

  void include(const Box& other) {
    assert(other.dimension() == dimension());
    for (Index j = 0; j < dimension(); ++j) {
      lower[j] = std::min(lower[j], other.lower[j]);
      upper[j] = std::max(upper[j], other.upper[j]);
    }
  }

  /// Whether the ball, of radius 0 by default, lies in the box.
  [[nodiscard]] bool contains(const double* centre, double radius = 0) const {
    for (Index j = 0; j < dimension(); ++j) {
      if (!(centre[j] - lower[j] >= radius && upper[j] - centre[j] >= radius)) return false;
    }
    return true;
  }

  [[nodiscard]] Box widened(double margin) const;
  [[nodiscard]] Box intersection(const Box& other) const;
  [[nodiscard]] bool meets(const Box& other) const;
  /// What is left of this bounded box after the one cut that parts it from `other` at least loss.
  [[nodiscard]] Box largest_part_outside(const Box& other) const;

  [[nodiscard]] Buffer<std::uint32_t> rows_inside(MatrixView points) const;
  [[nodiscard]] Buffer<std::uint32_t> rows_outside(MatrixView points) const;
};

/// One box or a few.
struct Region {
  std::vector<Box> boxes;

  /// Whether the ball, of radius 0 by default, lies in one of the boxes.
  [[nodiscard]] bool contains(const double* centre, double radius = 0) const {
    return std::ranges::any_of(boxes, [&](const Box& box) { return box.contains(centre, radius); });
  }
  /// The box in which a point lies deepest.
  [[nodiscard]] const Box& box_around(const double* point) const;
};

[[nodiscard]] inline double squared_distance(const double* a, const double* b, Index dimension) {
  double sum = 0;
  for (Index j = 0; j < dimension; ++j) sum += (a[j] - b[j]) * (a[j] - b[j]);
  return sum;
}

/// A sum of d squares errs by under (d + 2) · 2⁻⁵³ of itself, in any order. This exceeds that for
/// the thousand dimensions allowed, so a bound shrunk by it cannot hide a tie.
inline constexpr double distance_rounding = 0x1p-40;
/// Its reciprocal, and products of it, would soon leave the range of a double.
inline constexpr double vanishing_square = 0x1p-900;

/// The squared distance from a point to the box with these corners.
[[nodiscard]] inline double squared_gap(const double* point, const double* lower,
                                        const double* upper, Index dimension) {
  double sum = 0;
  for (Index j = 0; j < dimension; ++j) {
    const double gap = point[j] - std::min(std::max(point[j], lower[j]), upper[j]);
    sum += gap * gap;
  }
  return sum;
}

}  // namespace barynet
