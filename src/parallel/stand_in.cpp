#include "barynet/parallel/stand_in.hpp"

#include <Eigen/Cholesky>

#include "barynet/geometry/input_map.hpp"

namespace barynet {
namespace {

/// The weights by which a linear fit to these neighbours, nearer ones counting more, predicts at
/// the query.
Eigen::VectorXd local_fit(const SampleIndex& index, const double* query,
                          std::span<const Slot> slots, std::span<const double> squared_distances) {
  const Index d = index.dimension();
  const Index count = size_of(slots);
  Eigen::MatrixXd design(d + 1, count);
  Eigen::VectorXd weights(count);
  for (Index k = 0; k < count; ++k) {
    design(0, k) = 1;
    for (Index j = 0; j < d; ++j) design(j + 1, k) = index.point(slots[k])[j] - query[j];
    weights[k] = 1 / (squared_distances[k] / squared_distances.back() + 0.05);
  }
  Eigen::MatrixXd normal = (design * weights.asDiagonal()).lazyProduct(design.transpose());
  // A slight ridge, for neighbours that lie on a flat.
  for (Index j = 1; j <= d; ++j) normal(j, j) = normal(j, j) * (1 + 1e-6) + 1e-200;
  const Eigen::VectorXd solution = normal.ldlt().solve(Eigen::VectorXd::Unit(d + 1, 0));
  return weights.cwiseProduct(design.transpose().lazyProduct(solution));
}

/// Each column, less its mean and over its standard deviation; missing values become the mean.
Matrix standardised(Matrix values) {
  for (Index j = 0; j < values.columns(); ++j) {
    long double count = 0, mean = 0, squares = 0;
    for (Index i = 0; i < values.rows(); ++i) {
      if (std::isnan(values(i, j))) continue;
      const long double step = values(i, j) - mean;
      mean += step / ++count;
      squares += step * (values(i, j) - mean);
    }
    const long double deviation = std::sqrt(squares / count);
    for (Index i = 0; i < values.rows(); ++i) {
      const auto value = static_cast<double>((values(i, j) - mean) / deviation);
      values(i, j) = std::isfinite(value) ? value : 0;
    }
  }
  return values;
}

}  // namespace

double root_mean_square(std::span<const double> errors) {
  return std::sqrt(std::inner_product(errors.begin(), errors.end(), errors.begin(), 0.0) /
                   std::max<double>(1, size_of(errors)));
}

std::vector<double> stand_in_errors(const Subsample& samples, std::span<const double> multipliers,
                                    Index trials, StandIn kind) {
  trials = std::min(trials, samples.points.rows());
  std::vector<double> errors(trials, 0);
  if (trials == 0) return errors;
  const Matrix points =
      InputMap(Box::around(samples.points), multipliers).apply(samples.points).points;
  const Matrix values = standardised(samples.values);
  const SampleIndex index(points);
  if (index.held() < 2) return errors;
  const Index d = index.dimension();
  const bool plane = kind == StandIn::plane && d <= 32;
  // Neighbours are found faster in order.
  const KdTree tried = sort_spatially(points.view().slice(0, trials), 4);
  const Neighbours near = index.nearest(tried.points, plane ? 3 * (d + 1) + 1 : 2);
  for (Index i = 0; i < trials; ++i) {
    double sum = 0;
    const auto others = near.of(i).subspan(1);
    const Eigen::VectorXd weights = !plane ? Eigen::VectorXd::Ones(1)
                                           : local_fit(index, tried.points.row(i).data(), others,
                                                       near.distances_of(i).subspan(1));
    for (Index j = 0; j < values.columns(); ++j) {
      double predicted = 0, lowest = infinity, highest = -infinity;
      for (Index k = 0; k < size_of(others); ++k) {
        const double value = values(index.tree().rows[others[k]], j);
        predicted += weights[k] * value;
        lowest = std::min(lowest, value);
        highest = std::max(highest, value);
      }
      // The model never leaves its samples' range either.
      sum += std::pow(std::clamp(predicted, lowest, highest) - values(tried.rows[i], j), 2);
    }
    errors[tried.rows[i]] = std::sqrt(sum / static_cast<double>(values.columns()));
  }
  return errors;
}

}  // namespace barynet
