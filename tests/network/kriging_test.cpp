#include <gmock/gmock.h>

#include "barynet/core/threads.hpp"
#include "support/model_runs.hpp"

namespace barynet::testing {
namespace {

ModelOptions kriging(const std::string& covariance = "", Index neighbours = 0,
                     Outside outside = Outside::near) {
  return {.basis = Basis::kriging,
          .outside = outside,
          .scale = {},
          .neighbours = neighbours,
          .covariance = covariance};
}

Matrix noisy(Random& random, MatrixView points, double noise) {
  return tabulate(points.rows(), 1,
                  [&](Index i, Index) { return curved(points.row(i)) + noise * normal(random); });
}

/// Dense along the first input, on a few lines.
Matrix survey_lines(Random& random, Index count) {
  return tabulate(count, 2, [&](Index i, Index j) {
    return j == 0 ? uniform(random) : static_cast<double>(i % 6) / 5;
  });
}

double rms_error(const Prediction& found, MatrixView queries) {
  double squares = 0;
  for (Index i = 0; i < queries.rows(); ++i)
    squares += std::pow(found.values(i, 0) - curved(queries.row(i)), 2);
  return std::sqrt(squares / static_cast<double>(queries.rows()));
}

TEST(Kriging, DependsOnNeitherRanksNorRowOrderNorThreads) {
  Random random(1);
  for (const auto& [count, d] : {std::pair{150, 2}, {1300, 2}, {2300, 3}, {60, 8}}) {
    Matrix points = uniform_points(random, count, d);
    points.append(Matrix(points.view().slice(0, 20)).flat());
    const Matrix values = noisy(random, points, 0.02);
    const Matrix queries = uniform_points(random, 300, d, -0.1, 1.1);
    const Prediction found = predict_checked(points, values, queries, kriging());
    const ThreadScope threads(3);
    EXPECT_THAT(predict_on(MPI_COMM_WORLD, points, values, queries, kriging()).values.flat(),
                ::testing::Pointwise(::testing::DoubleNear(1e-12), found.values.flat()));
    EXPECT_TRUE(std::ranges::all_of(found.bound, [](double x) { return std::isnan(x); }));
  }
}

TEST(Kriging, GradientsAreThoseOfTheValuesInsideAndOutside) {
  Random random(2);
  const double step = 1e-7;
  for (const Matrix& points : {survey_lines(random, 900), uniform_points(random, 200, 2)}) {
    const Matrix values = noisy(random, points, 0.05);
    const Matrix centres = uniform_points(random, 60, 2, -0.2, 1.2);
    const Matrix queries = tabulate(300, 2, [&](Index i, Index j) {
      return centres(i / 5, j) + (i % 5 == 2 * j + 1 ? step : i % 5 == 2 * j + 2 ? -step : 0);
    });
    for (const Outside rule : {Outside::near, Outside::project}) {
      for (const auto& options :
           {kriging("matern12,nugget=0.01,lengths=0.5:0.2,angles=20", 13, rule),
            kriging("gaussian,nugget=0.001,lengths=0.2:0.3", 24, rule),
            kriging("matern52,nugget=0.01,lengths=0.5:0.2,angles=-30", 900, rule)}) {
        const Prediction found =
            predict_on(MPI_COMM_WORLD, points, values, queries, options, {.gradients = true});
        for (Index i = 0; i < queries.rows(); i += 5) {
          for (const Index j : {0, 1}) {
            const double rise = found.values(i + 2 * j + 1, 0) - found.values(i + 2 * j + 2, 0);
            ASSERT_NEAR(found.gradients(i, j), rise / (2 * step),
                        1e-4 * (1 + std::abs(found.gradients(i, j))))
                << options.covariance << " at " << i;
          }
        }
      }
    }
  }
}

TEST(Kriging, TheSurfaceHasNoSteps) {
  Random random(3);
  for (const Matrix& points : {survey_lines(random, 600), uniform_points(random, 600, 2)}) {
    const Matrix values = uniform_points(random, 600, 1);
    const Communicator ranks(MPI_COMM_WORLD);
    const Model model(MPI_COMM_WORLD, own_rows(ranks, points), own_rows(ranks, values),
                      kriging("matern32,nugget=0.3,lengths=0.3", 12));
    // Closing in on the largest step along a line makes it vanish, as no jump would.
    double start = -0.1;
    double largest = 0;
    for (const double spacing : {1.2e-3, 1.2e-6, 1.2e-9, 1.2e-12}) {
      const Matrix line = tabulate(1001, 2, [&](Index i, Index j) {
        return (start + spacing * static_cast<double>(i)) * (j == 0 ? 1 : 0.8);
      });
      const Matrix found = model.predict(line).values;
      largest = 0;
      for (Index i = 0; i < 1000; ++i) {
        if (std::abs(found(i + 1, 0) - found(i, 0)) < largest) continue;
        largest = std::abs(found(i + 1, 0) - found(i, 0));
        start = line(i, 0);
      }
    }
    EXPECT_LT(largest, 1e-6);
  }
}

TEST(Kriging, BeatsSimplicesBetweenNoisySurveyLines) {
  Random random(4);
  const Matrix points = survey_lines(random, 6000);
  const Matrix values = noisy(random, points, 0.05);
  const Matrix queries = uniform_points(random, 1000, 2, 0.01, 0.99);
  EXPECT_LT(rms_error(predict_on(MPI_COMM_WORLD, points, values, queries, kriging()), queries),
            0.8 * rms_error(predict_on(MPI_COMM_WORLD, points, values, queries), queries));
}

TEST(Kriging, WeightsGiveTheValuesAndLeavingOutEqualsRebuilding) {
  Random random(5);
  const Communicator ranks(MPI_COMM_WORLD);
  Matrix points = uniform_points(random, 200, 2);
  points.append(Matrix(points.view().slice(50, 9)).flat());
  const Matrix values = noisy(random, points, 0.1);
  for (const Index neighbours : {16, 200}) {
    const ModelOptions options = kriging("matern32,nugget=0.01,lengths=0.4", neighbours);
    const Model model(MPI_COMM_WORLD, own_rows(ranks, points), own_rows(ranks, values), options);
    const MatrixView first = points.view().slice(0, 1);
    const Prediction found = model.leave_one_out(first, {.gradients = true, .weights = true});
    const Prediction rebuilt =
        predict_on(MPI_COMM_WORLD, points.view().slice(1, 208), values.view().slice(1, 208), first,
                   options, {.gradients = true});
    EXPECT_NEAR(found.values(0, 0), rebuilt.values(0, 0), 1e-10);
    EXPECT_NEAR(found.gradients(0, 1), rebuilt.gradients(0, 1), 1e-8);
    for (const Prediction& each : {found, model.predict(first, {.weights = true})}) {
      const SampleWeights& weights = each.weights[0];
      double sum = 0;
      for (Index k = 0; k < weights.indptr[1]; ++k)
        sum += weights.data[k] * values(weights.indices[k], 0);
      EXPECT_NEAR(sum, each.values(0, 0), 1e-11);
    }
  }
}

TEST(Kriging, RepeatsAndSampleWeightsSetEachPointsNoise) {
  // Points too far apart to be correlated: each value counts by the inverse of its variance.
  const Matrix points(Buffer<double>{0, 0, 1, 2, 3, 4}, 1);
  const Matrix values(Buffer<double>{1, 3, 7, 7, 7, 7}, 1);
  const Matrix weights(Buffer<double>{0.5, 0.5, 0.25, 0.25, 0.25, 0.25}, 1);
  const Communicator ranks(MPI_COMM_WORLD);
  const Model model(MPI_COMM_WORLD,
                    {Matrix(own_rows(ranks, points)), Matrix(own_rows(ranks, values)),
                     Matrix(own_rows(ranks, weights))},
                    kriging("gaussian,sill=3,nugget=2,lengths=0.01"));
  const double twice = 1 / (3 + 1 + 1.0);
  const double once = 1 / (3 + 2 + 4.0);
  EXPECT_NEAR(model.predict(Matrix(1, 1, 2.5)).values(0, 0),
              (2 * twice + 28 * once) / (twice + 4 * once), 1e-12);
}

TEST(Kriging, EachTargetHasItsOwnCovarianceAndKeepsItForNewValues) {
  Random random(6);
  const Communicator ranks(MPI_COMM_WORLD);
  const Matrix points = uniform_points(random, 80, 2);
  Matrix values = tabulate(80, 2, [&](Index i, Index t) {
    return t == 0 ? curved(points.row(i)) : 1e6 * (points(i, 0) + 0.2 * normal(random));
  });
  const Matrix queries = uniform_points(random, 20, 2);
  Model model(MPI_COMM_WORLD, own_rows(ranks, points), own_rows(ranks, values), kriging());
  const Matrix both = model.predict(queries).values;
  for (const Index t : {0, 1}) {
    const Matrix own = tabulate(80, 1, [&](Index i, Index) { return values(i, t); });
    EXPECT_EQ(predict_on(MPI_COMM_WORLD, points, own, queries, kriging()).values(7, 0), both(7, t));
  }
  for (double& value : values.flat()) value *= 2;
  model.set_values(own_rows(ranks, values));
  for (const Index t : {0, 1}) EXPECT_EQ(model.predict(queries).values(7, t), 2 * both(7, t));
}

TEST(Kriging, HardGeometriesGiveValuesNearTheSamples) {
  Random random(7);
  const Matrix even = uniform_points(random, 60, 2);
  const auto shaped = [&](auto entry) { return tabulate(60, 3, entry); };
  for (const Matrix& points :
       {Matrix(1, 3, 5), uniform_points(random, 2, 3), lattice_points(4, 3),
        shaped([&](Index i, Index j) { return j == 2 ? 4 : even(i, j); }),
        shaped([&](Index i, Index j) { return j == 2 ? even(i, 0) - even(i, 1) : even(i, j); }),
        shaped([&](Index i, Index j) { return even(i, 0) * static_cast<double>(j + 1); }),
        shaped([&](Index i, Index j) { return even(i % 20, j % 2) + 1e-9 * normal(random); })}) {
    for (const double unit : {1e-200, 1e200}) {
      Matrix values = evaluate(curved, points);
      for (double& value : values.flat()) value *= unit;
      for (const Index neighbours : {0, 10}) {
        const Matrix queries = stacked(points, uniform_points(random, 4, 3, -1e6, 1e6));
        const Matrix found =
            predict_on(MPI_COMM_WORLD, points, values, queries, kriging("", neighbours)).values;
        for (Index i = 0; i < points.rows(); ++i)
          ASSERT_NEAR(found(i, 0) / unit, values(i, 0) / unit, 0.01);
        for (const double value : found.flat()) ASSERT_LT(std::abs(value / unit), 100);
      }
    }
  }
}

}  // namespace
}  // namespace barynet::testing
