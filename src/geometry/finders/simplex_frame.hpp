#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "barynet/geometry/sample_index.hpp"
#include "barynet/geometry/sparse_weights.hpp"

namespace barynet {

/// The affine map from a point to its weights in one simplex. A facet of the hull counts as a
/// simplex whose last vertex is infinitely far along its normal.
template <int D>
struct SimplexFrame {
  using Weights = std::array<double, D + 1>;
  using Square = std::array<std::array<double, D>, D>;
  static constexpr Slot beyond_hull = ~Slot{0};

  std::array<double, D> origin;
  Square inverse;
  double error;  ///< Of the weights; for a facet, at one edge's length from it
  std::array<Slot, D + 1> vertices;
  float edge;  ///< The length that a facet's last coordinate counts in

  [[nodiscard]] bool is_facet() const { return vertices[D] == beyond_hull; }

  [[nodiscard]] Weights weigh(const double* query) const {
    Weights weights{1};
    for (int k = 0; k < D; ++k) {
      double weight = inverse[k][0] * (query[0] - origin[0]);
      for (int j = 1; j < D; ++j) weight += inverse[k][j] * (query[j] - origin[j]);
      weights[k + 1] = weight;
      weights[0] -= k + 1 == D && is_facet() ? 0 : weight;
    }
    return weights;
  }

  static double lowest_of(const Weights& weights) {
    double lowest = weights[0];
    for (int k = 1; k <= D; ++k) lowest = std::min(lowest, weights[k]);
    return lowest;
  }

  /// Weights within their error of zero become zero, so that samples are reproduced exactly.
  static void snap(Weights& weights, double error) {
    double total = 0;
    for (double& weight : weights) total += weight = weight > error ? weight : 0;
    for (double& weight : weights) weight /= total;
  }

  /// Sets the map from the vertices. False if the simplex is too thin for accurate weights.
  bool invert(const SampleIndex& index, const double* outward_normal = nullptr) {
    double longest = 0;
    std::copy_n(index.point(vertices[0]), D, origin.begin());
    Square edges;
    for (int k = 0; k < D; ++k) {
      const bool is_ray = k + 1 == D && outward_normal != nullptr;
      for (int j = 0; j < D; ++j) {
        edges[k][j] =
            is_ray ? outward_normal[j] * longest : index.point(vertices[k + 1])[j] - origin[j];
        if (!is_ray) longest = std::max(longest, std::abs(edges[k][j]));
      }
    }
    edge = static_cast<float>(longest);
    if constexpr (D == 2) {
      const double reciprocal = 1 / (edges[0][0] * edges[1][1] - edges[0][1] * edges[1][0]);
      inverse[0] = {edges[1][1] * reciprocal, -edges[1][0] * reciprocal};
      inverse[1] = {-edges[0][1] * reciprocal, edges[0][0] * reciprocal};
    } else {
      eliminate(edges);
    }
    // A query in the simplex is a convex sum of edges, so its weights err no more than the worst
    // edge's: by the residual of the inverse, and about four roundings of each product.
    error = 0;
    for (int k = 0; k < D; ++k) {
      double residual = 0;
      for (int i = 0; i < D; ++i) {
        residual += std::abs(share(i, edges[k]) - (i == k ? 1 : 0));
        for (int j = 0; j < D; ++j) residual += 0x1p-51 * std::abs(inverse[i][j] * edges[k][j]);
      }
      if (!(residual < weight_tolerance)) return false;
      error = std::max(error, residual);
    }
    return true;
  }

 private:
  [[nodiscard]] double share(int row, const std::array<double, D>& offset) const {
    double sum = inverse[row][0] * offset[0];
    for (int j = 1; j < D; ++j) sum += inverse[row][j] * offset[j];
    return sum;
  }

  /// Gauss–Jordan elimination, with pivoting.
  void eliminate(const Square& edges) {
    inverse = {};
    for (int k = 0; k < D; ++k) inverse[k][k] = 1;
    for (int k = 0; k < D; ++k) {
      for (int i = k + 1; i < D; ++i) {
        if (std::abs(share(i, edges[k])) > std::abs(share(k, edges[k])))
          std::swap(inverse[i], inverse[k]);
      }
      const double reciprocal = 1 / share(k, edges[k]);
      for (double& value : inverse[k]) value *= reciprocal;
      for (int i = 0; i < D; ++i) {
        const double factor = i == k ? 0 : share(i, edges[k]);
        for (int j = 0; j < D; ++j) inverse[i][j] -= factor * inverse[k][j];
      }
    }
  }
};

}  // namespace barynet
