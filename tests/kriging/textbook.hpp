#pragma once

#include "barynet/geometry/box.hpp"
#include "kriging/kernels/local_kriging.hpp"
#include "support/point_sets.hpp"

namespace barynet::testing {

inline constexpr Family families[]{Family::matern12, Family::matern32, Family::matern52,
                                   Family::gaussian};

/// By the Bessel function, not by the closed forms that the kernels use.
inline double correlation(Family family, std::span<const double> a, std::span<const double> b) {
  const double squared = squared_distance(a.data(), b.data(), size_of(a));
  if (family == Family::gaussian || squared == 0) return std::exp(-squared / 2);
  const double nu = 0.5 + static_cast<int>(family);
  const double t = std::sqrt(2 * nu * squared);
  return std::pow(2, 1 - nu) / std::tgamma(nu) * std::pow(t, nu) * std::cyl_bessel_k(nu, t);
}

/// Ordinary kriging's matrix, bordered by ones, and then Gaussian elimination without exchanges.
class TextbookSystem {
 public:
  explicit TextbookSystem(const KrigingSamples& samples) : n_(samples.points.rows()) {
    lu_ = tabulate(n_ + 1, n_ + 1, [&](Index i, Index k) {
      if (i == n_ || k == n_) return i == k ? 0.0 : 1.0;
      return correlation(samples.family, samples.points.row(i), samples.points.row(k)) +
             (i == k ? samples.noise_of(i) : 0);
    });
    for (Index k = 0; k <= n_; ++k) {
      for (Index i = k + 1; i <= n_; ++i) {
        lu_(i, k) /= lu_(k, k);
        for (Index j = k + 1; j <= n_; ++j) lu_(i, j) -= lu_(i, k) * lu_(k, j);
      }
    }
  }

  [[nodiscard]] std::vector<double> solve(std::vector<double> x) const {
    for (Index i = 0; i <= n_; ++i) {
      for (Index k = 0; k < i; ++k) x[i] -= lu_(i, k) * x[k];
    }
    for (Index i = n_; i >= 0; --i) {
      for (Index k = i + 1; k <= n_; ++k) x[i] -= lu_(i, k) * x[k];
      x[i] /= lu_(i, i);
    }
    return x;
  }

  [[nodiscard]] double log_determinant() const {
    double sum = 0;
    for (Index k = 0; k <= n_; ++k) sum += std::log(std::abs(lu_(k, k)));
    return sum;
  }

 private:
  Index n_;
  Matrix lu_;
};

/// The weights at a query, and then the variance.
inline std::vector<double> textbook_weights(const KrigingSamples& samples,
                                            std::span<const double> query) {
  std::vector<double> side(samples.points.rows() + 1, 1);
  for (Index i = 0; i < samples.points.rows(); ++i)
    side[i] = correlation(samples.family, samples.points.row(i), query);
  std::vector<double> found = TextbookSystem(samples).solve(side);
  found.back() = 1 - std::inner_product(side.begin(), side.end(), found.begin(), 0.0);
  return found;
}

}  // namespace barynet::testing
