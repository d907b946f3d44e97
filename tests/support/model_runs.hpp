#pragma once

#include <gtest/gtest.h>

#include "barynet/network/model.hpp"
#include "barynet/parallel/communicator.hpp"
#include "point_sets.hpp"

namespace barynet::testing {

using Target = std::function<double(std::span<const double>)>;

inline double affine(std::span<const double> x) {
  double sum = 0.5;
  for (Index j = 0; j < size_of(x); ++j)
    sum += static_cast<double>(1 + j % 3) * (j % 2 == 0 ? x[j] : -x[j]);
  return sum;
}

inline double curved(std::span<const double> x) {
  return std::sin(affine(x)) + x.front() * x.back();
}

inline Matrix evaluate(const Target& target, MatrixView points) {
  return tabulate(points.rows(), 1, [&](Index i, Index) { return target(points.row(i)); });
}

inline ModelOptions unscaled() {
  ModelOptions options;
  options.basis = Basis::delaunay;
  options.scale.rule = Scale::Rule::none;
  return options;
}

inline MatrixView own_rows(const Communicator& communicator, MatrixView all) {
  const Share share = even_share(all.rows(), communicator.rank(), communicator.size());
  return all.slice(share.first, share.count);
}

/// Every rank passes the same matrices and gets all results. Weights stay on their own rank.
inline Prediction predict_on(MPI_Comm handle, MatrixView points, MatrixView values,
                             MatrixView queries, const ModelOptions& options = {},
                             Extras extras = {}) {
  const Communicator ranks(handle);
  Model model(handle, {Matrix(own_rows(ranks, points)), Matrix(own_rows(ranks, values))}, options,
              Reporter::silent(), own_rows(ranks, queries), queries.rows());
  Prediction all = model.predict(own_rows(ranks, queries), extras);
  for (Matrix* part : {&all.values, &all.gradients, &all.interval}) {
    *part = Matrix(ranks.all_gather<double>(part->flat()).items, part->columns());
  }
  all.status = ranks.all_gather<Status>(all.status).items;
  all.bound = ranks.all_gather<double>(all.bound).items;
  return all;
}

/// Predicts on all ranks, and expects the same from one rank with the samples shuffled, to
/// `tolerance` times the values' range.
inline Prediction predict_checked(MatrixView points, MatrixView values, MatrixView queries,
                                  const ModelOptions& options = {}, double tolerance = 1e-12) {
  Prediction all = predict_on(MPI_COMM_WORLD, points, values, queries, options);
  Random random(99);
  const auto rows = shuffled_rows(random, points.rows());
  const Prediction alone = predict_on(MPI_COMM_SELF, select_rows(points, rows),
                                      select_rows(values, rows), queries, options);
  double lowest = infinity, highest = -infinity;
  for (const double value : values.flat())
    lowest = std::min(lowest, value), highest = std::max(highest, value);
  Index differing = 0;
  for (Index i = 0; i < size_of(all.values.flat()); ++i) {
    const double a = all.values.flat()[i];
    const double b = alone.values.flat()[i];
    if (std::isnan(a) && std::isnan(b)) continue;
    if (!(std::abs(a - b) <= tolerance * (highest - lowest)) && differing++ < 3) {
      ADD_FAILURE() << "entry " << i << " is " << a << ", but differs by " << a - b
                    << " on one rank";
    }
  }
  EXPECT_EQ(all.status, alone.status);
  return all;
}

inline double largest_error(const Prediction& prediction, const Target& target,
                            MatrixView queries) {
  double largest = 0;
  for (Index i = 0; i < queries.rows(); ++i) {
    const double error = std::abs(prediction.values(i, 0) - target(queries.row(i)));
    if (!(error <= largest)) largest = std::isnan(error) ? infinity : error;
  }
  return largest;
}

inline Index count_status(const Prediction& prediction, Status status) {
  return std::ranges::count(prediction.status, status);
}

}  // namespace barynet::testing
