#include <array>
#include <cmath>
#include <numbers>
#include <numeric>

#include "covariance.hpp"

namespace barynet {
namespace {

constexpr double degree = std::numbers::pi / 180;

/// The pairs of axes that the angles turn, in order, each from its first towards its second.
constexpr std::array<std::array<Index, 2>, 3> planes{{{0, 1}, {2, 0}, {1, 2}}};

Matrix identity(Index order) {
  Matrix matrix(order, order, 0);
  for (Index j = 0; j < order; ++j) matrix(j, j) = 1;
  return matrix;
}

void turn_rows(Matrix& rows, std::array<Index, 2> plane, double radians) {
  for (Index j = 0; j < rows.columns(); ++j) {
    const double first = rows(plane[0], j);
    const double second = rows(plane[1], j);
    rows(plane[0], j) = std::cos(radians) * first + std::sin(radians) * second;
    rows(plane[1], j) = std::cos(radians) * second - std::sin(radians) * first;
  }
}

double dot(std::span<const double> a, std::span<const double> b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

}  // namespace

Matrix Metric::apply(MatrixView points) const {
  Matrix image(points.rows(), points.columns());
  for (Index i = 0; i < points.rows(); ++i) {
    for (Index j = 0; j < points.columns(); ++j)
      image(i, j) = factors[j] * (turn.rows() > 0 ? dot(turn.row(j), points.row(i)) : points(i, j));
  }
  return image;
}

std::vector<double> Metric::stretches() const {
  std::vector<double> lengths(factors.size(), 0);
  for (Index j = 0; j < size_of(factors); ++j)
    for_image_of(j, [&](Index, double entry) { lengths[j] = std::hypot(lengths[j], entry); });
  return lengths;
}

Metric metric_of(const Covariance& covariance, Index inputs) {
  assert(!covariance.lengths.empty());
  Metric metric;
  for (Index j = 0; j < inputs; ++j)
    metric.factors.push_back(1 / covariance.lengths[j % size_of(covariance.lengths)]);
  if (!covariance.angles.empty()) metric.turn = identity(inputs);
  for (Index k = 0; k < size_of(covariance.angles); ++k)
    turn_rows(metric.turn, planes[k], covariance.angles[k] * degree);
  return metric;
}

void set_axes(Covariance& covariance, const Metric& metric) {
  const Index d = size_of(metric.factors);
  covariance.lengths.clear();
  covariance.angles.clear();
  if (metric.turn.rows() == 0) {
    for (const double factor : metric.factors) covariance.lengths.push_back(1 / factor);
    return;
  }
  // One-sided Jacobi rotations turn the axes until their images are orthogonal. Unlike a library's
  // SVD, they keep each axis near its input, and stay accurate however the inputs' units differ.
  assert(d == 2 || d == 3);
  Matrix axes = identity(d);
  Matrix images = metric.apply(axes);
  constexpr int sweeps = 8;  // Convergence is quadratic
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    for (const auto& plane : std::span(planes).first(d * (d - 1) / 2)) {
      const auto first = images.row(plane[0]);
      const auto second = images.row(plane[1]);
      const double overlap = dot(first, second);
      if (overlap == 0) continue;
      const double radians = std::atan(2 * overlap / (dot(first, first) - dot(second, second))) / 2;
      turn_rows(images, plane, radians);
      turn_rows(axes, plane, radians);
    }
  }
  for (Index j = 0; j < d; ++j)
    covariance.lengths.push_back(1 / std::sqrt(dot(images.row(j), images.row(j))));
  covariance.angles = {std::atan2(axes(0, 1), axes(0, 0)) / degree};
  if (d == 2) return;
  covariance.angles.push_back(std::atan2(-axes(0, 2), std::hypot(axes(0, 0), axes(0, 1))) / degree);
  covariance.angles.push_back(std::atan2(axes(1, 2), axes(2, 2)) / degree);
}

}  // namespace barynet
