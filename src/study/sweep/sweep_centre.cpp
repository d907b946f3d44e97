#include <fmt/format.h>

#include <cmath>

#include "barynet/network/model.hpp"
#include "sweep_targets.hpp"

namespace barynet {
namespace {

Matrix in_cube(const Box& bounds, double side, MatrixView pattern) {
  Matrix points(pattern.rows(), pattern.columns());
  for (Index i = 0; i < points.rows(); ++i) {
    for (Index j = 0; j < points.columns(); ++j) {
      points(i, j) = std::midpoint(bounds.lower[j], bounds.upper[j]) + side * pattern(i, j);
    }
  }
  return points;
}

/// The result at the pattern's centre, on every rank.
Prediction predict_at_centre(const Communicator& world, const Samples& samples,
                             const ModelOptions& options, Extras extras) {
  const Matrix centre(world.rank() == 0 ? 1 : 0, samples.points.columns(), 0);
  Prediction result = Model(world, samples, options).predict(centre, extras);
  result.values =
      Matrix(world.all_gather<double>(result.values.flat()).items, samples.values.columns());
  for (SampleWeights& weights : result.weights) {
    world.broadcast(weights.indices);
    world.broadcast(weights.data);
  }
  return result;
}

/// The mean of some rows of a matrix that is split across ranks.
Matrix mean_of_rows(const Communicator& world, MatrixView own, Index first,
                    std::span<const Index> rows) {
  Matrix mean(1, own.columns(), 0);
  for (const Index row : rows) {
    if (row < first || row >= first + own.rows()) continue;
    for (Index j = 0; j < own.columns(); ++j) {
      mean(0, j) += own(row - first, j) / static_cast<double>(rows.size());
    }
  }
  world.sum_each(mean.flat());
  return mean;
}

}  // namespace

// Scaling about the centre changes no weight, so the pattern's geometry serves every side.
void measure_at_centre(const Communicator& world, const Study& study, const PointLayout& pattern,
                       std::span<SweepCase> cases, Reporter& reporter) {
  reporter.phase("build");
  const Index d = study.bounds.dimension();
  const Share share = even_share(pattern.size(), world.rank(), world.size());
  Samples samples{pattern.points(share.first, share.count), Matrix(share.count, size_of(cases))};
  for (Index k = 0; k < size_of(cases); ++k) {
    Matrix values;
    world.together(
        [&] { values = defined_values(study, in_cube(study.bounds, cases[k].h, samples.points)); });
    set_case_gains(world, study, cases[k], std::move(values), k, samples.values);
  }

  reporter.phase("search");
  ModelOptions options = options_for_gains(study);
  options.scale = {Scale::Rule::none, {}};
  options.basis = Basis::delaunay;
  const Prediction delaunay = predict_at_centre(world, samples, options, {});
  options.basis = Basis::nearest;
  options.outside = Outside::extrapolate;  // The paper knows no hull
  const Prediction nearest = predict_at_centre(world, samples, options, {.weights = true});
  const SampleWeights& simplex = nearest.weights[0];
  if (size_of(simplex.indices) != d + 1) {
    throw bad_input(fmt::format(
        "the centre's nearest simplex gives weight to {} samples, not {}: use more samples, at "
        "random",
        simplex.indices.size(), d + 1));
  }
  const Matrix barycentre = mean_of_rows(world, samples.points, share.first, simplex.indices);
  const Matrix at_barycentre = mean_of_rows(world, samples.values, share.first, simplex.indices);
  double largest = 0;
  for (const double weight : simplex.data) largest = std::max(largest, std::abs(weight));

  for (Index k = 0; k < size_of(cases); ++k) {
    const auto error = [&](MatrixView outputs, MatrixView place) {
      return std::abs(outputs(0, k) -
                      true_outputs(study, in_cube(study.bounds, cases[k].h, place))(0, 0));
    };
    cases[k][Measure::centre] = error(nearest.values, Matrix(1, d, 0));
    cases[k][Measure::delaunay] = error(delaunay.values, Matrix(1, d, 0));
    cases[k][Measure::barycentre] = error(at_barycentre, barycentre);
    cases[k][Measure::largest_coordinate] = largest;
  }
}

}  // namespace barynet
