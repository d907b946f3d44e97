#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <random>

#include "barynet/core/matrix.hpp"

namespace barynet::testing {

using Random = std::mt19937_64;

inline double uniform(Random& random, double low = 0, double high = 1) {
  return std::uniform_real_distribution(low, high)(random);
}
inline double normal(Random& random) { return std::normal_distribution()(random); }
inline Index pick(Random& random, Index count) { return static_cast<Index>(random() % count); }

inline Matrix tabulate(Index rows, Index columns,
                       const std::function<double(Index, Index)>& entry) {
  Matrix matrix(rows, columns);
  for (Index i = 0; i < rows; ++i) {
    for (Index j = 0; j < columns; ++j) matrix(i, j) = entry(i, j);
  }
  return matrix;
}

inline Matrix uniform_points(Random& random, Index count, Index d, double low = 0,
                             double high = 1) {
  return tabulate(count, d, [&](Index, Index) { return uniform(random, low, high); });
}

/// `side` points along each axis of the unit cube.
inline Matrix lattice_points(Index side, Index d) {
  return tabulate(std::lround(std::pow(side, d)), d, [&](Index i, Index j) {
    return static_cast<double>(i / std::lround(std::pow(side, j)) % side) /
           static_cast<double>(side - 1);
  });
}

inline Matrix sphere_points(Random& random, Index count, Index d) {
  Matrix points = tabulate(count, d, [&](Index, Index) { return normal(random); });
  for (Index i = 0; i < count; ++i) {
    const auto row = points.row(i);
    const double length = std::sqrt(std::inner_product(row.begin(), row.end(), row.begin(), 0.0));
    for (double& x : row) x /= length;
  }
  return points;
}

/// Turns the points by a random angle in the plane of each pair of consecutive axes.
inline Matrix rotated(Random& random, Matrix points) {
  for (Index j = 0; j + 1 < points.columns(); ++j) {
    const double angle = uniform(random, 0.2, 1.3);
    for (Index i = 0; i < points.rows(); ++i) {
      const double x = points(i, j);
      points(i, j) = std::cos(angle) * x - std::sin(angle) * points(i, j + 1);
      points(i, j + 1) = std::sin(angle) * x + std::cos(angle) * points(i, j + 1);
    }
  }
  return points;
}

/// Random convex combinations of `parts` of the points each.
inline Matrix mixtures(Random& random, MatrixView points, Index count, Index parts) {
  Matrix result(count, points.columns(), 0);
  std::vector<double> shares(parts);
  for (Index i = 0; i < count; ++i) {
    for (double& share : shares) share = -std::log(uniform(random, 1e-9, 1));
    const double total = std::reduce(shares.begin(), shares.end());
    const auto base = points.row(pick(random, points.rows()));
    for (Index k = 1; k < parts; ++k) {
      const auto point = points.row(pick(random, points.rows()));
      for (Index j = 0; j < points.columns(); ++j)
        result(i, j) += shares[k] / total * (point[j] - base[j]);
    }
    for (Index j = 0; j < points.columns(); ++j) result(i, j) += base[j];
  }
  return result;
}

inline std::vector<Index> shuffled_rows(Random& random, Index count) {
  std::vector<Index> rows(count);
  std::iota(rows.begin(), rows.end(), 0);
  std::shuffle(rows.begin(), rows.end(), random);
  return rows;
}

inline Matrix stacked(Matrix top, MatrixView bottom) {
  top.append(bottom.flat());
  return top;
}

}  // namespace barynet::testing
