// The nearest, patch and cover bases as docs/method.md words them, by brute force.
#pragma once

#include <Eigen/LU>

#include "support/model_runs.hpp"

namespace barynet::testing {

class BasisDefinitions {
 public:
  using Point = std::span<const double>;
  using Weights = Eigen::VectorXd;

  explicit BasisDefinitions(MatrixView points)
      : points_(points), d_(points.columns()), all_(points.rows()) {
    std::iota(all_.begin(), all_.end(), 0);
  }

  [[nodiscard]] Weights nearest(Point query) const {
    return coordinates(simplex(by_distance(all_, query)), query);
  }

  /// `delaunay` holds the query's Delaunay weights.
  [[nodiscard]] Weights patch(Point query, const Weights& delaunay) const {
    Weights sum = Weights::Zero(points_.rows());
    for (const Index i : all_) {
      if (delaunay[i] == 0) continue;
      sum += delaunay[i] * coordinates(simplex(by_distance(patch_of(i), query)), query);
    }
    return sum;
  }

  [[nodiscard]] Weights cover(Point query) const {
    const std::vector<Index> order = by_distance(all_, query);
    if (distance(order[0], query) == 0) return Weights::Unit(points_.rows(), order[0]);
    const double radius =
        distance(order[d_], query) * std::pow(1.5, std::min(1.0, 3 / static_cast<double>(d_)));
    Weights sum = Weights::Zero(points_.rows());
    double total = 0;
    for (const Index i : order) {
      const double r = distance(i, query);
      if (r >= radius) break;
      const double share = std::pow((radius - r) / (radius * r), 2);
      sum += share * coordinates(simplex(by_distance(all_, points_.row(i))), query);
      total += share;
    }
    return sum / total;
  }

 private:
  [[nodiscard]] double distance(Index i, Point point) const {
    double sum = 0;
    for (Index j = 0; j < d_; ++j) sum += std::pow(points_(i, j) - point[j], 2);
    return std::sqrt(sum);
  }

  [[nodiscard]] std::vector<Index> by_distance(std::vector<Index> rows, Point point) const {
    std::vector<double> distances(points_.rows());
    for (const Index i : rows) distances[i] = distance(i, point);
    std::ranges::sort(rows, [&](Index a, Index b) {
      if (distances[a] != distances[b]) return distances[a] < distances[b];
      return std::ranges::lexicographical_compare(points_.row(a), points_.row(b));
    });
    return rows;
  }

  [[nodiscard]] std::vector<Index> patch_of(Index i) const {
    std::vector<Index> rows = by_distance(all_, points_.row(i));
    if (d_ > 1) return {rows.begin(), rows.begin() + 2 * d_ + 1};
    std::vector<Index> patch{i};
    for (const double side : {-1, 1}) {
      const auto next = std::ranges::find_if(
          rows, [&](Index k) { return side * (points_(k, 0) - points_(i, 0)) > 0; });
      if (next != rows.end()) patch.push_back(*next);
    }
    return patch;
  }

  [[nodiscard]] Eigen::VectorXd offset(Point point, Index from) const {
    using Vector = Eigen::Map<const Eigen::VectorXd>;
    return Vector(point.data(), d_) - Vector(points_.row(from).data(), d_);
  }

  [[nodiscard]] std::vector<Index> simplex(const std::vector<Index>& order) const {
    std::vector<Index> vertices{order[0]};
    std::vector<Eigen::VectorXd> directions;
    for (const Index i : order) {
      Eigen::VectorXd edge = offset(points_.row(i), order[0]);
      const double length = edge.norm();
      for (const auto& direction : directions) edge -= direction.dot(edge) * direction;
      if (edge.norm() <= 1e-9 * length) continue;
      directions.emplace_back(edge.normalized());
      vertices.push_back(i);
      if (size_of(directions) == d_) break;
    }
    return vertices;
  }

  [[nodiscard]] Weights coordinates(const std::vector<Index>& vertices, Point query) const {
    Eigen::MatrixXd edges(d_, d_);
    for (Index k = 0; k < d_; ++k) {
      edges.col(k) = offset(points_.row(vertices.at(k + 1)), vertices[0]);
    }
    const Eigen::VectorXd along = edges.fullPivLu().solve(offset(query, vertices[0]));
    Weights weights = Weights::Zero(points_.rows());
    weights[vertices[0]] = 1 - along.sum();
    for (Index k = 0; k < d_; ++k) weights[vertices[k + 1]] = along[k];
    return weights;
  }

  MatrixView points_;
  Index d_;
  std::vector<Index> all_;
};

}  // namespace barynet::testing
