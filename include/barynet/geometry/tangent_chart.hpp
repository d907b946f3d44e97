#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "barynet/core/matrix.hpp"

namespace barynet {

struct Vector3 {
  double x, y, z;

  [[nodiscard]] static Vector3 at(const double* numbers) {
    return {numbers[0], numbers[1], numbers[2]};
  }
  void store(double* numbers) const { numbers[0] = x, numbers[1] = y, numbers[2] = z; }

  friend Vector3 operator+(Vector3 a, Vector3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
  friend Vector3 operator-(Vector3 a, Vector3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
  friend Vector3 operator*(double k, Vector3 a) { return {k * a.x, k * a.y, k * a.z}; }
  friend double dot(Vector3 a, Vector3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
  friend Vector3 cross(Vector3 a, Vector3 b) {
    return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
  }
  friend double squared_length(Vector3 a) { return dot(a, a); }
  friend double length(Vector3 a) { return std::sqrt(dot(a, a)); }
};

/// Two coordinates around one point of a sphere about the origin, in the sphere's own units. Which
/// way their axes point is arbitrary, so nothing may depend on it.
class TangentChart {
 public:
  explicit TangentChart(Vector3 centre) : centre_(centre), radius_(length(centre)) {
    // The frame of Duff and others (2017), which is accurate for every direction.
    const Vector3 up = (1 / radius_) * centre;
    const double sign = std::copysign(1.0, up.z);
    const double a = -1 / (sign + up.z);
    const double b = up.x * up.y * a;
    axes_ = {1 + sign * up.x * up.x * a, sign * b, -sign * up.x, b, sign + up.y * up.y * a, -up.y};
  }

  /// Two orthonormal rows, counter-clockwise as seen from outside.
  [[nodiscard]] MatrixView axes() const { return {axes_.data(), 2, 3}; }
  /// The part of the step to a point that lies in the tangent plane.
  [[nodiscard]] std::array<double, 2> offset(Vector3 point) const {
    return {dot(point - centre_, axis(0)), dot(point - centre_, axis(1))};
  }

  /// Lambert's equal-area projection, which unlike `offset` does not fold the far side over.
  [[nodiscard]] std::array<double, 2> place(Vector3 point) const {
    const double room = squared_half_cosine(point);
    if (room <= least_room) return {2 * radius_, 0};
    const auto [u, v] = offset(point);
    const double stretch = 1 / std::sqrt(room);
    return {stretch * u, stretch * v};
  }
  /// The point of the sphere that lies straight above or below this one.
  [[nodiscard]] Vector3 lift(Vector3 point) const { return (radius_ / length(point)) * point; }
  /// Turns a gradient with respect to `place(lift(point))` into one with respect to the point.
  [[nodiscard]] Vector3 pull_back(Vector3 point, const double* gradient) const {
    const Vector3 above = lift(point);
    const double room = std::max(squared_half_cosine(above), least_room);
    const Vector3 flat = gradient[0] * axis(0) + gradient[1] * axis(1);
    const Vector3 step = above - centre_;
    const Vector3 whole = flat + (dot(flat, step) / (4 * radius_ * radius_ * room)) * step;
    return (radius_ / length(point) / std::sqrt(room)) *
           (whole - (dot(whole, above) / (radius_ * radius_)) * above);
  }

 private:
  /// Nearer to the antipode than this, rounding hides the way to it.
  static constexpr double least_room = 0x1p-40;

  [[nodiscard]] Vector3 axis(int k) const { return Vector3::at(&axes_[3 * Index{k}]); }
  [[nodiscard]] double squared_half_cosine(Vector3 point) const {
    return 1 - squared_length(point - centre_) * (0.25 / (radius_ * radius_));
  }

  Vector3 centre_;
  double radius_;
  std::array<double, 6> axes_{};
};

}  // namespace barynet
