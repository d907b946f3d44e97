#include <gtest/gtest.h>

#include "kriging/kernels/global_kriging.hpp"
#include "textbook.hpp"

namespace barynet::testing {
namespace {

void expect_row(const KrigingWeights& found, Index row, const std::vector<double>& expected) {
  for (Index i = 0; i + 1 < size_of(expected); ++i)
    EXPECT_NEAR(found.weights(row, i), expected[i], 1e-10);
  EXPECT_NEAR(found.variances(row, 0), expected.back(), 1e-10);
}

/// The same samples for each query, with an edge so far away that none is tapered.
KrigingWeights krige_untapered(KrigingSamples samples, MatrixView queries) {
  const Index count = samples.points.rows();
  const Matrix points = stacked(Matrix(samples.points), Matrix(1, queries.columns(), 1e4));
  samples.points = points;
  std::vector<Slot> slots(queries.rows() * count);
  for (Index k = 0; k < size_of(slots); ++k) slots[k] = k % count;
  const std::vector<Slot> edges(queries.rows(), count);
  KrigingWeights result;
  krige_locally(samples, {queries, count, slots, edges}, false, result);
  return result;
}

TEST(KrigingKernels, EqualTheTextbookSystem) {
  Random random(1);
  for (const Family family : families) {
    for (const auto& [count, d] : {std::pair{1, 2}, {6, 1}, {33, 2}, {47, 3}, {21, 9}}) {
      const Matrix points = uniform_points(random, count, d, 0, 3);
      const Matrix noise = uniform_points(random, count, 1, 0.001, 0.1);
      const Matrix queries = uniform_points(random, 35, d, -1, 4);
      const KrigingSamples samples{family, points, Metric::uniform(points.columns()), 0,
                                   noise.flat()};
      KrigingWeights global;
      krige_globally(DenseSystem(samples), queries, true, global);
      const KrigingWeights local = krige_untapered(samples, queries);
      for (const Index row : {0, 9, 34}) {
        const std::vector<double> expected = textbook_weights(samples, queries.row(row));
        expect_row(global, row, expected);
        expect_row(local, row, expected);
      }
    }
  }
}

TEST(KrigingKernels, LeavingOutEqualsRebuilding) {
  Random random(2);
  const Matrix points = uniform_points(random, 40, 3);
  KrigingWeights found;
  krige_without(
      DenseSystem({Family::matern52, points, Metric::uniform(points.columns()), 0.01, {}}),
      std::array<Index, 1>{39}, points.view().slice(39, 1), false, found);
  expect_row(found, 0,
             textbook_weights({Family::matern52,
                               points.view().slice(0, 39),
                               Metric::uniform(points.columns()),
                               0.01,
                               {}},
                              points.row(39)));
  EXPECT_EQ(found.weights(0, 39), 0);
}

TEST(KrigingKernels, TheDualSurfaceHasTheWeightsValuesAndItsOwnGradient) {
  Random random(3);
  const Matrix points = uniform_points(random, 70, 2);
  const Matrix values = uniform_points(random, 70, 2, 5, 6);
  const double step = 1e-6;
  const Matrix queries(Buffer<double>{0.3, 0.4, 0.3, 0.4 - step, 0.3, 0.4 + step}, 2);
  for (const Family family : families) {
    const DenseSystem system({family, points, Metric::uniform(points.columns(), 4), 0.01, {}});
    Matrix found;
    Matrix gradients;
    DualSurface(system, values).evaluate(queries, found, &gradients);
    KrigingWeights kriged;
    krige_globally(system, queries, true, kriged);
    double value = 0;
    for (Index i = 0; i < 70; ++i) {
      value += kriged.weights(0, i) * values(i, 1);
    }
    EXPECT_NEAR(found(0, 1), value, 1e-11);
    EXPECT_NEAR(gradients(0, 3), (found(2, 1) - found(1, 1)) / (2 * step), 1e-6);
  }
}

TEST(KrigingKernels, SingularSystemsGiveModestWeights) {
  Random random(4);
  Matrix points = uniform_points(random, 300, 2);
  for (Index i = 0; i < 100; ++i) std::ranges::copy(points.row(100 + i % 5), points.row(i).begin());
  const Matrix queries = uniform_points(random, 16, 2, 0.1, 0.9);
  for (const double scale : {1e-9, 1e-3, 1.0}) {
    const KrigingSamples samples{
        Family::gaussian, points, Metric::uniform(points.columns(), scale), 0, {}};
    KrigingWeights global;
    krige_globally(DenseSystem(samples), queries, true, global);
    for (const KrigingWeights& found : {global, krige_untapered(samples, queries)}) {
      for (Index row = 0; row < queries.rows(); ++row) {
        double sum = 0;
        double size = 0;
        for (const double weight : found.weights.row(row)) sum += weight, size += std::abs(weight);
        EXPECT_NEAR(sum, 1, 1e-9);
        EXPECT_LT(size, 10);
      }
    }
  }
}

}  // namespace
}  // namespace barynet::testing
