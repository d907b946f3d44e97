#include "quadric.hpp"

#include <cmath>
#include <numeric>

#include "barynet/geometry/box.hpp"

namespace barynet {
namespace {

double dot(std::span<const double> a, std::span<const double> b) {
  double sum = 0;
#pragma omp simd reduction(+ : sum)
  for (std::size_t i = 0; i < a.size(); ++i) sum += a[i] * b[i];
  return sum;
}

bool normalise(double* x, Index d) {
  const double squared = std::inner_product(x, x + d, x, 0.0);
  if (!(squared > vanishing_square && squared < infinity)) return false;
  const double factor = 1 / std::sqrt(squared);
  for (Index j = 0; j < d; ++j) x[j] *= factor;
  return true;
}

/// Each row of `terms` holds a term's values at `count` points, and then its recipe: a row of the
/// identity. Gram–Schmidt takes the others out of the one among the last `linear` terms that they
/// explain best, whose row it returns. Its coefficient of 1 keeps the fit from a doubled plane.
std::span<const double> least_combination(Matrix& terms, Index count, Index linear) {
  const auto squared = [&](Index k) {
    return dot(terms.row(k).first(count), terms.row(k).first(count));
  };
  const Index last = terms.rows() - 1;
  for (Index k = 0; k < last; ++k) {
    for (Index other = k + 1; k > last - linear && other <= last; ++other) {
      if (squared(other) > squared(k)) std::ranges::swap_ranges(terms.row(k), terms.row(other));
    }
    const double own = squared(k);
    // What is left of a term that the others explain is rounding, or too nearly so to be of use.
    if (own < 0x1p-60) continue;
    for (Index other = k + 1; other <= last; ++other) {
      const std::span<double> row = terms.row(other);
      const double share = dot(row.first(count), terms.row(k).first(count)) / own;
      for (Index i = 0; i < size_of(row); ++i) row[i] -= share * terms(k, i);
    }
  }
  return terms.row(last);
}

}  // namespace

Quadric::Quadric(MatrixView points) : d_(points.columns()), slope_(d_), curvature_(d_, d_, 0.0) {
  const Index count = std::min(points.rows(), 2 * fewest_points(d_));
  const auto point = [&](Index i) { return points.row(i * points.rows() / count).data(); };
  origin_.assign(point(count / 2), point(count / 2) + d_);
  for (Index i = 0; i < count; ++i)
    extent_ = std::max(extent_, squared_distance(point(i), origin_.data(), d_));
  extent_ = std::sqrt(extent_ + 0x1p-400);

  const Index size = (d_ + 1) * (d_ + 2) / 2;
  Matrix terms(size, count + size, 0.0);
  const double unit = 1 / extent_;
  for (Index i = 0; i < count; ++i) {
    terms(0, i) = 1;
    const double* x = point(i);
    for (Index j = 0, term = 1; j < d_; ++j) {
      const double t = terms(size - d_ + j, i) = (x[j] - origin_[j]) * unit;
      for (Index k = 0; k <= j; ++k) terms(term++, i) = t * terms(size - d_ + k, i);
    }
  }
  for (Index k = 0; k < size; ++k) terms(k, count + k) = 1;
  const std::span<const double> fit = least_combination(terms, count, d_);
  const std::span<const double> recipe = fit.subspan(count);
  constant_ = recipe[0] * extent_;
  for (Index j = 0, term = 1; j < d_; ++j) {
    slope_[j] = recipe[size - d_ + j] / 2;
    for (Index k = 0; k <= j; ++k)
      curvature_(j, k) = curvature_(k, j) = recipe[term++] * unit / (j == k ? 1 : 2);
  }
  is_bent_ = std::ranges::any_of(recipe.subspan(1, size - d_ - 1),
                                 [](double x) { return std::abs(x) > 0x1p-20; });
  scatter_ =
      extent_ * std::sqrt(dot(fit.first(count), fit.first(count)) / static_cast<double>(count));
}

double Quadric::half_gradient(const double* x, Index j) const {
  double sum = slope_[j];
  for (Index k = 0; k < d_; ++k) sum += curvature_(j, k) * (x[k] - origin_[k]);
  return sum;
}

double Quadric::normal_at(const double* x, double* normal) const {
  double value = constant_, squared = 0;
  for (Index j = 0; j < d_; ++j) {
    normal[j] = half_gradient(x, j);
    value += (normal[j] + slope_[j]) * (x[j] - origin_[j]);
    squared += normal[j] * normal[j];
  }
  if (!(squared > vanishing_square && squared < infinity)) return -infinity;
  double bend = 0;  // The curvature's trace across the normal
  for (Index j = 0; j < d_; ++j) {
    bend += curvature_(j, j) * squared;
    for (Index k = 0; k < d_; ++k) bend -= normal[j] * curvature_(j, k) * normal[k];
  }
  const double factor = std::copysign(1 / std::sqrt(squared), bend);
  for (Index j = 0; j < d_; ++j) normal[j] *= factor;
  return value * factor / 2;
}

bool Quadric::turn_from(const double* x, const double* sample, double depth, double* normal) const {
  // The normals differ by the curvature times the step. Along a cylinder's axis that leaves a
  // rounding of the whole length, which a second product removes.
  std::vector<double> step(d_), once(d_), turn(d_);
  for (Index j = 0; j < d_; ++j) step[j] = sample[j] - x[j];
  for (Index j = 0; j < d_; ++j) once[j] = dot(curvature_.row(j), step);
  for (Index j = 0; j < d_; ++j) turn[j] = dot(curvature_.row(j), once);
  double side = 0;
  for (Index j = 0; j < d_; ++j) side += normal[j] * half_gradient(x, j);
  if (!(side * dot(turn, once) > 0)) return false;
  const double share = depth / dot(once, once);
  for (Index j = 0; j < d_; ++j) normal[j] -= share * turn[j];
  return normalise(normal, d_);
}

}  // namespace barynet
