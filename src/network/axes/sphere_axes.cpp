// Between degrees and points in space.

#include <array>
#include <cmath>
#include <numbers>

#include "barynet/core/threads.hpp"
#include "barynet/geometry/tangent_chart.hpp"
#include "barynet/network/sphere.hpp"

namespace barynet {
namespace {

constexpr double radians_per_degree = std::numbers::pi / 180;
/// Over this many degrees each way, the tangent plane shortens no length by over a quarter.
constexpr double widest_region = 60;

double nearest_whole(double x) { return x + 0x1.8p52 - 0x1.8p52; }

/// The Taylor series in x² of cos x or, with `Power` 1, of sin x / x. It is exact up to 45°.
template <int Power>
double series(double squared) {
  constexpr double coefficient = [] {
    double factorial = 1;
    for (int k = 2; k <= Power; ++k) factorial *= k;
    return 1 / factorial;
  }();
  if constexpr (Power >= 16) {
    return coefficient;
  } else {
    return coefficient - squared * series<Power + 2>(squared);
  }
}

/// Of one column of some rows. Unlike the library's, these are exact at right angles and equal for
/// angles a turn apart, so that rows at a pole or on both sides of the seam come out as repeats.
struct SinesAndCosines {
  static constexpr Index most_rows = 256;

  SinesAndCosines(MatrixView rows, Index column) {
    for (Index i = 0; i < rows.rows(); ++i) sines[i] = rows(i, column);
#pragma omp simd
    for (Index i = 0; i < rows.rows(); ++i) {
      const double quarters = nearest_whole(sines[i] / 90);
      // 360.1 is rounded more coarsely than 0.1. So both are, unless they are plainly typed.
      const double coarse = sines[i] - 90 * quarters + 360 - 360;
      const double typed = nearest_whole(coarse * 1e7) * 1e-7;
      const double rounding = 0x1p-52 * (std::abs(sines[i]) + 360);
      const double x = (std::abs(typed - coarse) <= rounding ? typed : coarse) * radians_per_degree;
      const double sine = x * series<1>(x * x);
      const double cosine = series<0>(x * x);
      const double turn = quarters - 4 * nearest_whole(quarters / 4);  // From −2 to 2
      const double along = 1 - std::abs(turn);
      const double across = turn * (2 - std::abs(turn));
      sines[i] = along * sine + across * cosine;
      cosines[i] = along * cosine - across * sine;
    }
  }

  std::array<double, most_rows> sines;
  std::array<double, most_rows> cosines;
};

/// The unit vectors east, north and up at a point.
struct Bearings {
  Vector3 east, north, up;
  double parallel;  ///< The radius of the circle of latitude
};

template <class Visit>
void for_each_point(MatrixView points, Index longitude, Index latitude, const Visit& visit) {
  parallel_ranges(points.rows(), streaming_grain / 8, [&](Index first, Index last) {
    for (; first < last; first += SinesAndCosines::most_rows) {
      const MatrixView rows =
          points.slice(first, std::min(SinesAndCosines::most_rows, last - first));
      const SinesAndCosines round(rows, longitude);
      const SinesAndCosines raised(rows, latitude);
      for (Index i = 0; i < rows.rows(); ++i) {
        const double x = round.cosines[i], y = round.sines[i];
        const double out = raised.cosines[i], z = raised.sines[i];
        visit(first + i, Bearings{{-y, x, 0}, {-z * x, -z * y, out}, {out * x, out * y, z}, out});
      }
    }
  });
}

Vector3 in_frame(const Matrix& frame, Vector3 vector) {
  if (frame.rows() == 0) return vector;
  const auto along = [&](Index k) { return dot(Vector3::at(frame.row(k).data()), vector); };
  return {along(0), along(1), along(2)};
}

}  // namespace

void SphereAxes::set_box(const Box& box) {
  width_ = box.upper[longitude_] - box.lower[longitude_];
  height_ = box.upper[latitude_] - box.lower[latitude_];
  middle_longitude_ = box.lower[longitude_] + width_ / 2;
  middle_latitude_ = box.lower[latitude_] + height_ / 2;
}

bool SphereAxes::is_region() const { return std::max(width_, height_) <= widest_region; }

void SphereAxes::unwrap(Matrix& points) const {
  if (std::isnan(middle_longitude_)) return;
  for (Index i = 0; i < points.rows(); ++i) {
    double& degrees = points(i, longitude_);
    if (std::abs(degrees - middle_longitude_) > 180)
      degrees -= 360 * nearest_whole((degrees - middle_longitude_) / 360);
  }
}

void SphereAxes::spread_by_area(Matrix& points) const {
  const double south = middle_latitude_ - height_ / 2;
  const double lowest = std::sin(south * radians_per_degree);
  const double highest = std::sin((south + height_) * radians_per_degree);
  for (Index i = 0; i < points.rows() && height_ > 0; ++i) {
    double& degrees = points(i, latitude_);
    const double share = std::clamp((degrees - south) / height_, 0.0, 1.0);
    degrees = std::asin(std::lerp(lowest, highest, share)) / radians_per_degree;
  }
}

void SphereAxes::face_the_box() {
  frame_ = Matrix(3, 3);
  const std::array middle{middle_longitude_, middle_latitude_};
  for_each_point({middle.data(), 1, 2}, 0, 1, [&](Index /*row*/, const Bearings& at) {
    at.east.store(&frame_(0, 0));
    at.north.store(&frame_(1, 0));
    at.up.store(&frame_(2, 0));
  });
}

Matrix SphereAxes::in_space(MatrixView points) const {
  Matrix places(points.rows(), points.columns() + 1);
  for_each_point(points, longitude_, latitude_, [&](Index i, const Bearings& at) {
    // Adding zero leaves no −0, so that equal points have equal bits.
    (sphere_radius * in_frame(frame_, at.up) + Vector3{}).store(&places(i, 0));
    for (Index j = 0; j < points.columns(); ++j) {
      if (j != longitude_ && j != latitude_) places(i, column_in_space(j)) = points(i, j);
    }
  });
  return places;
}

void SphereAxes::to_degrees(MatrixView points, Matrix& gradients) const {
  const Index targets = gradients.columns() / 3;
  if (targets == 0) return;
  Matrix per_degree(gradients.rows(), 2 * targets);
  for_each_point(points, longitude_, latitude_, [&](Index i, const Bearings& at) {
    for (Index t = 0; t < targets; ++t) {
      const Vector3 slope = km_per_degree * Vector3::at(&gradients(i, 3 * t));
      per_degree(i, 2 * t + longitude_) = at.parallel * dot(slope, in_frame(frame_, at.east));
      per_degree(i, 2 * t + latitude_) = dot(slope, in_frame(frame_, at.north));
    }
  });
  gradients = std::move(per_degree);
}

}  // namespace barynet
