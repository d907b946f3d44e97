#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "barynet/geometry/box.hpp"

namespace barynet {

/// The vector w of the lifted height |x|² − (w·x)². So slight a tilt leaves a Delaunay
/// triangulation as it is, but splits every set of points on one sphere in one way, at any scale
/// and position.
[[nodiscard]] std::vector<double> tie_breaking_tilt(Index dimension);
/// Ties then split by 2²³ roundings, and only near-ties within 10⁻⁹ fall otherwise.
inline constexpr double tilt_squared_norm = 0x1p-30;

/// The region that must hold no other sample for a face to be a query's answer. With
/// t = x − origin, its ball is square·|t|² − (w·t)² − 2 centre·t ≤ band. If the face does not
/// enclose the query the probe is open: it is all that lies beyond the face's plane, and the part
/// of the ball that lies in that plane. Rounding blurs the plane by at least
/// least_spread·|t| + |blur_slope·t|, and at most thickness + spread·|t|.
class Probe {
 public:
  /// Stored as one row of doubles, so that it travels as it is.
  [[nodiscard]] static Index width(Index dimension) { return scalars + 5 * dimension; }
  Probe() = default;
  explicit Probe(Index dimension) : data_(width(dimension)), dimension_(dimension) {}
  [[nodiscard]] std::span<double> flat() { return data_; }
  [[nodiscard]] std::span<const double> flat() const { return data_; }
  [[nodiscard]] Index dimension() const { return dimension_; }

  void set_ball(double square, double band) { data_[0] = square, data_[1] = band; }
  void set_plane(double thickness, double least_spread, double spread) {
    data_[2] = thickness, data_[5] = least_spread, data_[3] = spread;
  }
  void close() { data_[2] = -1; }
  /// Leaves out what lies beyond the plane but outside the ball, when nothing is known to be there.
  void trust_plane(bool trusted) { data_[6] = trusted ? 1 : 0; }
  void set_limit(Index limit) { data_[4] = static_cast<double>(limit); }

  [[nodiscard]] double square() const { return data_[0]; }
  [[nodiscard]] double band() const { return data_[1]; }
  [[nodiscard]] double thickness() const { return data_[2]; }
  [[nodiscard]] double spread() const { return data_[3]; }
  [[nodiscard]] double least_spread() const { return data_[5]; }
  [[nodiscard]] bool trusts_plane() const { return data_[6] != 0; }
  [[nodiscard]] bool is_open() const { return data_[2] >= 0; }
  /// How many of the samples in the region to return.
  [[nodiscard]] Index limit() const { return static_cast<Index>(data_[4]); }

  [[nodiscard]] double* query() { return part(0); }
  [[nodiscard]] double* origin() { return part(1); }
  [[nodiscard]] double* centre() { return part(2); }
  [[nodiscard]] double* normal() { return part(3); }
  [[nodiscard]] double* blur_slope() { return part(4); }
  [[nodiscard]] const double* blur_slope() const { return part(4); }
  [[nodiscard]] const double* query() const { return part(0); }
  [[nodiscard]] const double* origin() const { return part(1); }
  [[nodiscard]] const double* centre() const { return part(2); }
  [[nodiscard]] const double* normal() const { return part(3); }

  /// The plane's blur anywhere in the samples' box, whose sides are under 2, with a factor of 4 to
  /// spare.
  [[nodiscard]] double widest_blur(Index d) const {
    return thickness() + spread() * 8 * static_cast<double>(d);
  }

  /// Infinite outside the region; inside, lower for a sample that is likelier to be a vertex.
  /// Depth is divided by the squared distance to the query, which puts one of the query's natural
  /// neighbours first. `d` is the dimension, which the caller may know at compile time.
  template <bool Open>
  [[nodiscard]] double priority(const double* x, const double* tilt, Index d) const {
    const double* query = data_.data() + scalars;
    const double *origin = query + d, *centre = query + 2 * d, *normal = query + 3 * d;
    double height = 0, squared = 0, along = 0;
    if (Open) {
      for (Index j = 0; j < d; ++j) height += (x[j] - origin[j]) * normal[j];
      if (height < -widest_blur(d)) return infinity;
    }
    for (Index j = 0; j < d; ++j) {
      squared += (x[j] - origin[j]) * (x[j] - origin[j]);
      along += (x[j] - origin[j]) * centre[j];
    }
    const double power = square() * squared - 2 * along - band();
    if ((!Open || trusts_plane()) && power > tilt_squared_norm * squared) return infinity;
    double tilted = 0, sloped = 0, distance = least_square;
    for (Index j = 0; j < d; ++j) {
      tilted += (x[j] - origin[j]) * tilt[j];
      if (Open) sloped += (x[j] - origin[j]) * blur_slope()[j];
      distance += (x[j] - query[j]) * (x[j] - query[j]);
    }
    const double length = Open ? std::sqrt(squared) : 0;
    return rank<Open>(power - tilted * tilted, height, least_spread() * length + std::abs(sloped),
                      spread() * length, distance);
  }

  [[nodiscard]] double priority(const double* x, const double* tilt) const {
    return is_open() ? priority<true>(x, tilt, dimension_) : priority<false>(x, tilt, dimension_);
  }

  /// No point of the box has a lower priority.
  template <bool Open>
  [[nodiscard]] double least_priority(const double* lower, const double* upper, Index d) const {
    const double* query = data_.data() + scalars;
    const double *origin = query + d, *centre = query + 2 * d, *normal = query + 3 * d;
    double height = 0;
    if (Open) {
      for (Index j = 0; j < d; ++j) {
        height += std::max((lower[j] - origin[j]) * normal[j], (upper[j] - origin[j]) * normal[j]);
      }
      if (height < -widest_blur(d)) return infinity;
      if (height > widest_blur(d) && !trusts_plane())
        return -height / (least_square + squared_gap(query, lower, upper, d));
    }
    const double flattest = square() - tilt_squared_norm;
    const double stretch = 1 / flattest;
    double power = -band();
    for (Index j = 0; j < d; ++j) {
      const double t =
          std::min(std::max(centre[j] * stretch, lower[j] - origin[j]), upper[j] - origin[j]);
      power += t * (flattest * t - 2 * centre[j]);
    }
    if ((!Open || trusts_plane()) && power > 0) return infinity;
    double nearest = 0, farthest = 0, least_slope = 0, most_slope = 0;
    for (Index j = 0; j < d && Open; ++j) {
      const double low = lower[j] - origin[j];
      const double high = upper[j] - origin[j];
      nearest = std::max(nearest, std::max(low, -high));
      farthest += std::max(-low, high);
      least_slope += std::min(low * blur_slope()[j], high * blur_slope()[j]);
      most_slope += std::max(low * blur_slope()[j], high * blur_slope()[j]);
    }
    const double sloped = std::max(0.0, std::max(least_slope, -most_slope));
    return rank<Open>(power, height, least_spread() * nearest + sloped, spread() * farthest,
                      least_square + squared_gap(query, lower, upper, d));
  }

  [[nodiscard]] bool touches(const double* lower, const double* upper) const {
    return (is_open() ? least_priority<true>(lower, upper, dimension_)
                      : least_priority<false>(lower, upper, dimension_)) < infinity;
  }

  /// Whether the part of the ball that lies in `extent` surely lies in `box`.
  [[nodiscard]] bool ball_lies_in(const Box& box, const Box& extent) const;

 private:
  static constexpr Index scalars = 7;
  // Keeps a quotient finite at the query; `InputMap` leaves no square so small but zero.
  static constexpr double least_square = 0x1p-600;
  // The solver and the probe round a height differently, and the probe must report more.
  static constexpr double blur_share = 0.75;

  template <bool Open>
  [[nodiscard]] double rank(double power, double height, double least_blur, double most_blur,
                            double distance) const {
    if (!Open) return power <= 0 ? power / distance : infinity;
    if (height > blur_share * least_blur) return -height / distance;
    return height >= -thickness() - most_blur && power <= 0 ? distance / (distance - power)
                                                            : infinity;
  }

  [[nodiscard]] double* part(Index k) { return data_.data() + scalars + k * dimension_; }
  [[nodiscard]] const double* part(Index k) const {
    return data_.data() + scalars + k * dimension_;
  }

  std::vector<double> data_;
  Index dimension_ = 0;
};

}  // namespace barynet
