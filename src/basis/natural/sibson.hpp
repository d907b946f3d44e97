#pragma once

#include <cmath>

#include "cavity.hpp"

namespace barynet {

/// A number with its gradient along the two axes in which the query moves.
struct Sloped {
  double value = 0;
  double by_x = 0;
  double by_y = 0;

  explicit operator double() const { return value; }
  friend Sloped operator+(Sloped a, Sloped b) {
    return {a.value + b.value, a.by_x + b.by_x, a.by_y + b.by_y};
  }
  friend Sloped operator-(Sloped a, Sloped b) {
    return {a.value - b.value, a.by_x - b.by_x, a.by_y - b.by_y};
  }
  friend Sloped operator*(Sloped a, Sloped b) {
    return {a.value * b.value, a.by_x * b.value + a.value * b.by_x,
            a.by_y * b.value + a.value * b.by_y};
  }
  friend Sloped operator/(Sloped a, Sloped b) {
    const double ratio = a.value / b.value;
    return {ratio, (a.by_x - ratio * b.by_x) / b.value, (a.by_y - ratio * b.by_y) / b.value};
  }
};

template <class Real>
struct Arrow {
  Real x;
  Real y;

  friend Arrow operator+(Arrow a, Arrow b) { return {a.x + b.x, a.y + b.y}; }
  friend Arrow operator-(Arrow a, Arrow b) { return {a.x - b.x, a.y - b.y}; }
  friend Real cross(Arrow a, Arrow b) { return a.x * b.y - a.y * b.x; }
};

/// Sibson's coordinates: the share of a query's Voronoi cell that it takes from each neighbour's.
///
/// A cell's area is a sum over the triangles at its sample. So a neighbour loses its terms for the
/// cavity's triangles, less those for the fan from the query to the rim.
template <class Real>
class Sibson {
 public:
  /// The cavity's vertices are slots, and `chart` shows them in a plane about the query. Returns
  /// nothing if the query is within rounding of the rim, which it can be only at a sample or on
  /// the hull.
  template <class Chart>
  std::span<const Real> weigh(const Cavity& cavity, const Chart& chart) {
    const auto slots = cavity.vertices();
    if (offsets_.size() < slots.size()) offsets_.resize(slots.size()), areas_.resize(slots.size());
    for (Index k = 0; k < size_of(slots); ++k) {
      offsets_[k] = chart.template offset<Real>(slots[k]);
      areas_[k] = Real{0};
    }
    const auto side = [&](Index from, Index to) {
      return chart.side(slots[from], slots[to], offsets_[from], offsets_[to]);
    };
    for (const auto [a, b, c] : cavity.triangles()) {
      const Arrow<Real> ab = side(a, b), bc = side(b, c), ca = side(c, a);
      const Arrow<Real> at_a = offsets_[a] + diameter(ab, bc, ca);
      // Twice the step from the point halfway to each vertex to the circle's centre
      areas_[a] = areas_[a] + cross(at_a, bc);
      areas_[b] = areas_[b] + cross(at_a - ab, ca);
      areas_[c] = areas_[c] + cross(at_a + ca, ab);
    }
    for (const Cavity::Edge& edge : cavity.rim()) {
      const Arrow<Real> a = offsets_[edge.from], b = offsets_[edge.to],
                        ab = side(edge.from, edge.to);
      const double length =
          std::abs(static_cast<double>(ab.x)) + std::abs(static_cast<double>(ab.y));
      if (!(static_cast<double>(cross(a, ab)) > chart.blur(slots[edge.from]) * length)) return {};
      const Arrow<Real> at_a = a + diameter(ab, Arrow<Real>{} - b, a);
      areas_[edge.from] = areas_[edge.from] + cross(at_a, b);
      areas_[edge.to] = areas_[edge.to] - cross(at_a - ab, a);
    }
    const std::span weights(areas_.data(), slots.size());
    Real total{0};
    for (Real& area : weights)
      total = total + (area = static_cast<double>(area) > 0 ? area : Real{0});
    if (!(static_cast<double>(total) > 0 && static_cast<double>(total) < infinity)) return {};
    const Real reciprocal = Real{1} / total;
    for (Real& area : weights) area = area * reciprocal;
    return weights;
  }

 private:
  /// From a triangle's first vertex across its circle, given its sides in turn. Two long sides
  /// would round a short one away, so the shorter of the last two stands in for the other.
  static Arrow<Real> diameter(Arrow<Real> ab, Arrow<Real> bc, Arrow<Real> ca) {
    const Real first = ab.x * ab.x + ab.y * ab.y;
    const Real second = bc.x * bc.x + bc.y * bc.y, third = ca.x * ca.x + ca.y * ca.y;
    // Its product with ab is `first`, and with ca is −`third`.
    const bool is_needle = static_cast<double>(second) * needle_ratio < static_cast<double>(third);
    const Arrow<Real> other = is_needle ? bc : ca;
    const Real along = is_needle ? second + Real{2} * (ab.x * bc.x + ab.y * bc.y) : Real{0} - third;
    const Real reciprocal = Real{1} / cross(ab, other);
    return {(first * other.y - along * ab.y) * reciprocal,
            (along * ab.x - first * other.x) * reciprocal};
  }

  static constexpr double needle_ratio = 1024;  // Of squares: rare, and so no mispredicted branch

  std::vector<Arrow<Real>> offsets_;
  std::vector<Real> areas_;
};

}  // namespace barynet
