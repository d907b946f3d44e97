#pragma once

#include <gtest/gtest.h>

#include "barynet/network/model.hpp"
#include "point_sets.hpp"

namespace barynet::testing {

/// Between them, these take every route that threads take.
struct ThreadCase {
  Index dimension;
  Index samples;
  Index queries;
  ModelOptions options;
  Extras extras{};
};

inline std::vector<ThreadCase> thread_cases() {
  const auto with = [](int degree, Outside outside = Outside::near, Basis basis = Basis::delaunay) {
    ModelOptions options;
    options.basis = basis;
    options.degree = degree;
    options.outside = outside;
    return options;
  };
  return {{2, 3000, 20000, with(1)},
          {3, 1500, 5000, with(1), {.weights = true}},
          {2, 1000, 1500, with(3, Outside::extrapolate), {true, true, true}},
          {1, 500, 9000, with(1, Outside::near, Basis::cover)},
          {2, 500, 9000, with(0)},
          {9, 300, 100, with(1, Outside::extrapolate)}};
}

inline Matrix wavy_values(MatrixView points) {
  return tabulate(points.rows(), 2, [&](Index i, Index j) {
    return std::sin(static_cast<double>(3 + j) * points.row(i).front()) * points.row(i).back();
  });
}

inline void expect_alike(std::span<const double> a, std::span<const double> b, double tolerance) {
  ASSERT_EQ(a.size(), b.size());
  for (Index i = 0; i < size_of(a); ++i) {
    if (std::isnan(a[i]) && std::isnan(b[i])) continue;
    ASSERT_NEAR(a[i], b[i], tolerance) << i;
  }
}

inline void expect_alike(const Prediction& a, const Prediction& b) {
  EXPECT_EQ(a.status, b.status);
  expect_alike(a.values.flat(), b.values.flat(), 1e-12);
  expect_alike(a.bound, b.bound, 1e-12);
  expect_alike(a.interval.flat(), b.interval.flat(), 1e-12);
  expect_alike(a.gradients.flat(), b.gradients.flat(), 1e-10);
  ASSERT_EQ(a.weights.size(), b.weights.size());
  for (Index k = 0; k < size_of(a.weights); ++k) {
    EXPECT_EQ(a.weights[k].indices, b.weights[k].indices);
    expect_alike(a.weights[k].data, b.weights[k].data, 1e-12);
  }
}

}  // namespace barynet::testing
