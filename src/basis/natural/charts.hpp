#pragma once

#include "barynet/geometry/mesh_source.hpp"
#include "barynet/geometry/predicates.hpp"
#include "barynet/geometry/spherical_mesh.hpp"
#include "sibson.hpp"

namespace barynet {

// A chart shows the samples in a plane whose origin is the query, and in which circles are circles.

class FlatChart {
 public:
  using Id = Triangulation::Id;

  FlatChart(const Mesh& mesh, const Resolution& resolution)
      : locator_(mesh.locator()),
        mesh_(mesh.triangulation()),
        least_rounding_(std::ranges::max(resolution.least_rounding)) {}

  void move_to(const double* query) { query_ = {query[0], query[1]}; }

  [[nodiscard]] const Triangulation& triangulation() const { return mesh_; }
  [[nodiscard]] Id locate() { return locator_.locate(query_.data(), cursor_); }
  /// From a vertex to its slot, or back.
  [[nodiscard]] static Id renamed(Id name) { return name; }
  [[nodiscard]] bool is_inside(Id triangle) const { return mesh_.is_finite(triangle); }
  [[nodiscard]] bool conflicts(Id triangle) const {
    const auto [a, b, c] = mesh_[triangle].vertices;
    return std::max({a, b, c}) != mesh_.ghost() &&
           in_circle_(mesh_.point(a), mesh_.point(b), mesh_.point(c), query_.data());
  }

  template <class Real>
  [[nodiscard]] Arrow<Real> offset(Slot slot) const {
    const double x = mesh_.point(slot)[0] - query_[0], y = mesh_.point(slot)[1] - query_[1];
    if constexpr (std::is_same_v<Real, double>) {
      return {x, y};
    } else {
      return {{x, -1, 0}, {y, 0, -1}};
    }
  }
  /// The difference of two offsets, which for twins is far better known than they are.
  template <class Real>
  [[nodiscard]] Arrow<Real> side(Slot from, Slot to, Arrow<Real> /*a*/, Arrow<Real> /*b*/) const {
    const double *a = mesh_.point(from), *b = mesh_.point(to);
    return {Real{b[0] - a[0]}, Real{b[1] - a[1]}};
  }
  /// How far rounding may have moved a sample, as seen from the query, with room to spare.
  [[nodiscard]] double blur(Slot slot) const {
    const double* x = mesh_.point(slot);
    return 4 * (least_rounding_ + 0x1p-50 * (std::abs(x[0]) + std::abs(x[1]) + std::abs(query_[0]) +
                                             std::abs(query_[1])));
  }
  /// Writes a gradient along the search axes.
  static void store_slope(Sloped weight, double* slope) {
    slope[0] = weight.by_x, slope[1] = weight.by_y;
  }

 private:
  const Locator& locator_;
  Locator::Cursor cursor_{};
  const Triangulation& mesh_;
  double least_rounding_;
  InCircle in_circle_;
  std::array<double, 2> query_{};
};

/// The stereographic projection of the unit sphere on its tangent plane at the query.
class StereographicChart {
 public:
  using Id = Triangulation::Id;

  explicit StereographicChart(const SphericalMesh& mesh) : mesh_(mesh) {}

  void move_to(const double* query) {
    has_met_twins_ = false;
    nearness_ = 1 / length(Vector3::at(query));
    query_ = nearness_ * Vector3::at(query);
    const TangentChart chart(query_);
    axes_ = {Vector3::at(chart.axes().row(0).data()), Vector3::at(chart.axes().row(1).data())};
  }

  [[nodiscard]] const Triangulation& triangulation() const { return mesh_.triangles(); }
  [[nodiscard]] Id renamed(Id name) const { return mesh_.slot_of(name); }
  [[nodiscard]] bool is_inside(Id triangle) const { return mesh_.is_inside(triangle); }
  /// Heights follow from the steps' lengths, since the directions' own are rounded.
  [[nodiscard]] bool conflicts(Id triangle) {
    if (!is_inside(triangle)) return false;
    const auto [i, j, k] = triangulation()[triangle].vertices;
    const Vector3 a = mesh_.direction(i) - query_, b = mesh_.direction(j) - query_,
                  c = mesh_.direction(k) - query_;
    if (std::min({squared_length(a - b), squared_length(b - c), squared_length(c - a)}) <
        twin_gap * twin_gap)
      has_met_twins_ = true;
    return dot(query_, squared_length(a) * cross(b, c) + squared_length(b) * cross(c, a) +
                           squared_length(c) * cross(a, b)) > 0;
  }

  template <class Real>
  [[nodiscard]] Arrow<Real> offset(Slot slot) const {
    const Vector3 step = mesh_.direction(mesh_.vertex_of(slot)) - query_;
    const double stretch = 1 / (1 - squared_length(step) / 4);
    const double x = stretch * dot(step, axes_[0]), y = stretch * dot(step, axes_[1]);
    if constexpr (std::is_same_v<Real, double>) {
      return {x, y};
    } else {
      // As complex numbers, a step δ of the query moves z by −δ − δ̄ z² / 4.
      const double real = (x * x - y * y) / 4, imaginary = x * y / 2;
      return {{x, -1 - real, -imaginary}, {y, -imaginary, real - 1}};
    }
  }
  template <class Real>
  [[nodiscard]] static Arrow<Real> side(Slot /*from*/, Slot /*to*/, Arrow<Real> a, Arrow<Real> b) {
    return b - a;
  }
  [[nodiscard]] double blur(Slot /*slot*/) const {
    return has_met_twins_ ? infinity : SphericalMesh::rounding;
  }
  void store_slope(Sloped weight, double* slope) const {
    (nearness_ * (weight.by_x * axes_[0] + weight.by_y * axes_[1])).store(slope);
  }

 private:
  /// In radians. Rounding decides the border between closer samples' cells, and the mesh may have
  /// decided it otherwise. So a query beside them keeps its triangle.
  static constexpr double twin_gap = 0x1p-44;

  const SphericalMesh& mesh_;
  bool has_met_twins_ = false;
  Vector3 query_{};
  double nearness_ = 1;
  std::array<Vector3, 2> axes_{};
};

}  // namespace barynet
