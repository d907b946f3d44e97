#pragma once

#include <array>
#include <span>
#include <vector>

#include "barynet/geometry/kd_tree.hpp"

namespace barynet {

/// A point or a step in 2-D or 3-D, padded with zero.
template <class Number>
using Triple = std::array<Number, 3>;

template <class Number>
[[nodiscard]] Number along(const Triple<double>& axis, const Triple<Number>& step) {
  return axis[0] * step[0] + axis[1] * step[1] + axis[2] * step[2];
}

[[nodiscard]] inline Triple<double> step_between(std::span<const double> from,
                                                 std::span<const double> to) {
  return {to[0] - from[0], to[1] - from[1], size_of(to) > 2 ? to[2] - from[2] : 0};
}

/// A height over the tangent plane, by its coefficients of 1, u, v, u², uv and v².
struct Quadric {
  std::array<double, 6> terms{};

  template <class Number>
  [[nodiscard]] Number at(const Number& u, const Number& v) const {
    return terms[0] + u * (terms[1] + terms[3] * u + terms[4] * v) + v * (terms[2] + terms[5] * v);
  }
  template <class Number>
  [[nodiscard]] std::array<Number, 2> slope(const Number& u, const Number& v) const {
    return {terms[1] + 2 * terms[3] * u + terms[4] * v, terms[2] + terms[4] * u + 2 * terms[5] * v};
  }
};

/// Coordinates on the curve or surface around one sample. Lengths are in units of `radius`.
struct Chart {
  Index dimension = 0;  ///< Of the sheet
  Index normals = 0;
  Triple<Triple<double>> axes{};  ///< The tangents, then the normals
  double radius = 0;
  double breadth = 0;  ///< The samples' spread along the last tangent, over that along the first
  std::array<Quadric, 2> heights{};  ///< Along each normal
  double misfit = 0;                 ///< The samples' RMS distance from those
  bool has_twin = false;             ///< Whether a second sheet lies alongside, as in a thin wing
  Quadric twin;

  /// False at a crease, and where the samples fill space.
  [[nodiscard]] bool is_smooth() const;
  /// About how far the sheet leaves its tangent plane at one radius.
  [[nodiscard]] double bend() const;

  /// Of the place at this step from the sample. They hardly change along the sheet's normals.
  template <class Number>
  [[nodiscard]] std::array<Number, 2> coordinates(const Triple<Number>& step) const {
    const double scale = 1 / radius;
    const Number u = along(axes[0], step) * scale;
    const Number v = dimension > 1 ? along(axes[1], step) * scale : Number(0);
    std::array<Number, 2> found{u, v};
    for (Index n = 0; n < normals; ++n) {
      const auto slope = heights[n].slope(u, v);
      const Number shift = (along(axes[dimension + n], step) * scale - heights[n].at(u, v)) /
                           (1 + slope[0] * slope[0] + slope[1] * slope[1]);
      for (Index a = 0; a < 2; ++a) found[a] += shift * slope[a];
    }
    return found;
  }
};

/// Fits charts, one at a time.
class ChartFitter {
 public:
  /// Around the first of these samples, which come nearest first.
  [[nodiscard]] Chart fit(MatrixView points, std::span<const Slot> near, Index dimension);

  /// Of the last fit's samples, `count` that are spread evenly over the first one's own sheet, by
  /// their places in the list and nearest first. None if that sheet has too few.
  [[nodiscard]] std::span<const Index> spread(Index count);

 private:
  /// An entry for each sample, and then padding.
  using Column = std::vector<double>;

  /// Fits one coordinate of the samples with these weights, and sets all samples' residuals.
  /// Returns their weighted sum of squares.
  double fit_height(Index axis, const Column& weights, Quadric& height, Column& residuals) const;
  void look_for_twin(Chart& chart);

  Index dimension_ = 0;
  Index count_ = 0;
  std::vector<Triple<double>> steps_;
  Triple<Column> places_;  // Along the chart's axes
  Column zeros_;
  Column own_, other_;  // 1 for the samples of that sheet
  Column own_residuals_, other_residuals_;
  Column gaps_;
  std::vector<Index> chosen_;
};

}  // namespace barynet
