#include "barynet/fit/separable_training.hpp"
#include "barynet/network/channels.hpp"
#include "support/model_runs.hpp"

namespace barynet::testing {
namespace {

class Values : public ::testing::Test {
 protected:
  Random random{1};
  Communicator world{MPI_COMM_WORLD};
  Matrix points = stacked(lattice_points(2, 2), uniform_points(random, 300, 2));
  Matrix queries = uniform_points(random, 200, 2);
};

TEST_F(Values, AMissingValueCostsOnlyItsOwnTarget) {
  Matrix values = tabulate(points.rows(), 3, [&](Index i, Index) { return curved(points.row(i)); });
  std::vector<Index> kept;
  for (Index i = 0; i < points.rows(); ++i) {
    if (i % 5 == 4) {
      values(i, 1) = missing;
    } else {
      kept.push_back(i);
    }
  }
  const Matrix fewer = select_rows(points, kept);
  const Matrix mixed = predict_checked(points, values, queries).values;
  const Matrix full = predict_on(MPI_COMM_SELF, points, evaluate(curved, points), queries).values;
  const Matrix thinned = predict_on(MPI_COMM_SELF, fewer, evaluate(curved, fewer), queries).values;
  for (Index i = 0; i < queries.rows(); ++i) {
    EXPECT_NEAR(mixed(i, 0), full(i, 0), 1e-13);
    EXPECT_NEAR(mixed(i, 1), thinned(i, 0), 1e-13);
    EXPECT_NEAR(mixed(i, 2), full(i, 0), 1e-13);
  }
}

TEST_F(Values, MissingCoordinatesSpoilOnlyTheirOwnRows) {
  const Matrix values = evaluate(affine, points);
  points(17, 1) = missing;
  queries(3, 0) = queries(150, 1) = missing;
  const Prediction result = predict_checked(points, values, queries);
  for (Index i = 0; i < queries.rows(); ++i) {
    const bool spoilt = i == 3 || i == 150;
    EXPECT_EQ(result.status[i], spoilt ? Status::missing_coordinate : Status::inside);
    EXPECT_EQ(std::isnan(result.values(i, 0)), spoilt);
    EXPECT_FALSE(std::abs(result.values(i, 0) - affine(queries.row(i))) > 1e-13);
  }
}

TEST_F(Values, OfAnySignAndSizeAreTheWeightsTimesTheSamples) {
  constexpr std::array kinds = {0.0, -3.0, 1e-200, -1e200, 1e200, 5e-324, 1.7e308, 2.5};
  const Matrix values = tabulate(points.rows(), 3, [&](Index, Index j) {
    return j == 0 ? kinds[pick(random, kinds.size())] : j == 1 ? 4.2 : 1e-200 * normal(random);
  });
  points(20, 0) = missing;
  std::ranges::copy(points.row(8), points.row(250).begin());
  std::ranges::copy(points.row(8), queries.row(0).begin());
  const Prediction result =
      predict_on(MPI_COMM_WORLD, points, values, queries, {}, {.weights = true});
  const SampleWeights& weights = result.weights.at(0);
  const Share own = even_share(queries.rows(), world.rank(), world.size());
  for (Index i = 0; i < own.count; ++i) {
    for (Index j = 0; j < 3; ++j) {
      double sum = 0, largest = 0;
      for (Index k = weights.indptr[i]; k < weights.indptr[i + 1]; ++k) {
        sum += weights.data[k] * values(weights.indices[k], j);
        largest = std::max(largest, std::abs(values(weights.indices[k], j)));
      }
      EXPECT_NEAR(result.values(own.first + i, j), sum, 1e-12 * largest + 2e-323);
    }
    EXPECT_EQ(result.values(own.first + i, 1), 4.2);
  }
}

TEST_F(Values, TheBoundHoldsInTheUsersUnitsUnderAnyScale) {
  // For |x|²/2 the Hessian's norm is 1, and the bound is attained.
  const Target bowl = [](auto x) { return (x[0] * x[0] + x[1] * x[1]) / 2; };
  ModelOptions options;
  options.scale = {Scale::Rule::given, {3, 0.2}};
  const Prediction result = predict_checked(points, evaluate(bowl, points), queries, options);
  for (Index i = 0; i < queries.rows(); ++i) {
    EXPECT_NEAR(result.values(i, 0) - bowl(queries.row(i)), result.bound[i], 1e-14);
  }
}

TEST_F(Values, OnGridsAParaboloidErrsByExactlyItsBound) {
  const auto paraboloid = [](std::span<const double> x) {
    return std::inner_product(x.begin(), x.end(), x.begin(), 0.0) / 2;
  };
  for (const Index d : {1, 2, 3}) {
    // From many queries in each simplex to about one.
    for (const Index count : {5, 200, 5000}) {
      points = stacked(lattice_points(2, d), uniform_points(random, count, d));
      queries = lattice_points(d == 1 ? 9001 : d == 2 ? 201 : 35, d);
      const Prediction result =
          predict_on(MPI_COMM_WORLD, points, evaluate(paraboloid, points), queries, unscaled());
      double worst = 0;
      for (Index i = 0; i < queries.rows(); ++i) {
        const double gap = result.values(i, 0) - paraboloid(queries.row(i)) - result.bound[i];
        worst = std::max(worst, std::isnan(gap) ? infinity : std::abs(gap));
      }
      EXPECT_LT(worst, 1e-12) << count << " samples in " << d << "-D";
    }
  }
}

TEST_F(Values, AreNanOutsideOnRequest) {
  ModelOptions options;
  options.outside = Outside::nan;
  const Matrix wider = uniform_points(random, 200, 2, -0.5, 1.5);
  const Prediction result = predict_checked(points, evaluate(affine, points), wider, options);
  for (Index i = 0; i < wider.rows(); ++i) {
    const bool outside = std::max(std::abs(wider(i, 0) - 0.5), std::abs(wider(i, 1) - 0.5)) > 0.5;
    EXPECT_EQ(std::isnan(result.values(i, 0)), outside);
    EXPECT_EQ(result.status[i], outside ? Status::outside : Status::inside);
  }
}

TEST_F(Values, TaoReachesTheClosedFormCoefficientsFromZero) {
  constexpr Index layers = 50;
  random.seed(world.rank());
  std::vector<double> targets(200 * world.rank() + 100);
  for (double& target : targets)
    target = std::copysign(std::pow(10, uniform(random, -3, 3)), normal(random));
  targets[0] = 0;
  std::vector<double> gains = targets;
  train_gains(world, gains, Start::zero);
  EXPECT_EQ(gains[0], 0);
  for (Index i = 1; i < size_of(targets); ++i) {
    const double closed_form = layers * (std::pow(std::abs(targets[i]), 1.0 / layers) - 1);
    EXPECT_NEAR(coefficient_of(gains[i], layers), closed_form, 1e-11);
    EXPECT_GT(gains[i] * targets[i], 0);
  }
}

TEST_F(Values, BadSamplesAreRefusedOnEveryRank) {
  Matrix values = evaluate(affine, points);
  values(points.rows() - 1, 0) = infinity;
  EXPECT_THROW(predict_on(MPI_COMM_WORLD, points, values, queries), Error);
  EXPECT_THROW(predict_on(MPI_COMM_WORLD, Matrix(0, 2), Matrix(0, 1), queries), Error);
  EXPECT_THROW(predict_on(MPI_COMM_WORLD, points, Matrix(points.rows(), 1, missing), queries),
               Error);
  EXPECT_THROW(predict_on(MPI_COMM_WORLD, points, evaluate(affine, points), Matrix(1, 3, 0)),
               Error);
}

}  // namespace
}  // namespace barynet::testing
