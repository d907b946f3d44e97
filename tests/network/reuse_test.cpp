// New values, stored operators and threads, on a geometry that is spread over ranks.

#include "barynet/core/threads.hpp"
#include "barynet/network/operator.hpp"
#include "support/model_runs.hpp"
#include "support/thread_cases.hpp"

namespace barynet::testing {
namespace {

TEST(Threads, CombineWithRanks) {
  const Communicator world(MPI_COMM_WORLD);
  Random random(1);
  for (const ThreadCase& tried : thread_cases()) {
    SCOPED_TRACE(::testing::Message() << tried.options.degree << " in " << tried.dimension);
    const Matrix points = uniform_points(random, tried.samples, tried.dimension);
    const Matrix queries = uniform_points(random, 2 * tried.queries, tried.dimension, -0.05, 1.05);
    const auto predict = [&](int threads) {
      const ThreadScope scope(threads);
      const MatrixView own = own_rows(world, points);
      return Model(world, own, wavy_values(own), tried.options)
          .predict(own_rows(world, queries), tried.extras);
    };
    const Prediction expected = predict(1);
    expect_alike(predict(2), expected);
    expect_alike(predict(world.rank() == 0 ? 5 : 3), expected);
  }
}

class IndexCounter : public Reporter {
 public:
  void phase(std::string_view name) override { built += name == "index" ? 1 : 0; }
  bool is_cancelled() override { return cancels; }
  int built = 0;
  bool cancels = false;
};

TEST(SetValues, EqualsANewModelAndIndexesOnlyNewSetsOfRows) {
  const Communicator world(MPI_COMM_WORLD);
  Random random(2);
  Matrix points = uniform_points(random, 500, 2);
  points = stacked(points, points.view().slice(0, 20));
  points(7, 1) = missing;
  const Matrix all_queries = uniform_points(random, 200, 2, -0.1, 1.1);
  const MatrixView queries = own_rows(world, all_queries);
  ModelOptions options = unscaled();
  options.degree = 2;
  options.outside = Outside::extrapolate;
  IndexCounter counter;
  Model model(world, own_rows(world, points), evaluate(affine, own_rows(world, points)), options,
              counter);
  static_cast<void>(model.predict(queries, {.interval = true}));

  Matrix gappy = uniform_points(random, points.rows(), 3);
  gappy(100, 1) = missing;
  const std::array<std::pair<Matrix, int>, 3> steps{
      {{uniform_points(random, points.rows(), 2), 1}, {gappy, 2}, {gappy, 2}}};
  for (const auto& [values, built] : steps) {
    model.set_values(own_rows(world, values));
    EXPECT_EQ(counter.built, built);
    const Extras extras{.gradients = true, .interval = true};
    const Prediction found = model.predict(queries, extras);
    expect_alike(found, Model(world, own_rows(world, points), own_rows(world, values), options)
                            .predict(queries, extras));
    expect_alike(found, Model(world, model.trained()).predict(queries, extras));
  }
  const Prediction before = model.predict(queries);
  EXPECT_THROW(model.set_values(Matrix(3, 1, 0)), Error);
  expect_alike(model.predict(queries), before);
}

TEST(Cancelling, OnOneRankStopsAll) {
  const Communicator world(MPI_COMM_WORLD);
  Random random(3);
  const Matrix points = uniform_points(random, 2000, 2);
  const MatrixView own = own_rows(world, points);
  IndexCounter reporter;
  const Model model(world, own, evaluate(affine, own), {}, reporter);
  reporter.cancels = world.rank() == world.size() - 1;
  EXPECT_THROW(static_cast<void>(model.predict(own)), Error);
  reporter.cancels = false;
  EXPECT_EQ(largest_error(model.predict(own), affine, own), 0);
}

TEST(Operator, GivesTheModelsValuesAndHasTheTranspose) {
  const Communicator world(MPI_COMM_WORLD);
  Random random(4);
  const Matrix all_points = uniform_points(random, 700, 3);
  const Matrix all_queries = uniform_points(random, 400, 3, -0.1, 1.1);
  const Matrix all_loads = uniform_points(random, 400, 2);
  const MatrixView points = own_rows(world, all_points);
  const MatrixView queries = own_rows(world, all_queries);
  const MatrixView loads = own_rows(world, all_loads);
  const Matrix values = wavy_values(points);
  const Operator stored(world, points, queries);
  const Matrix mapped = stored.apply(values);
  expect_alike(mapped.flat(), Model(world, points, values).predict(queries).values.flat(), 1e-13);

  const Matrix carried = stored.apply_transpose(loads);
  const auto work = [&](MatrixView a, MatrixView b) {
    return world.sum(std::inner_product(a.flat().begin(), a.flat().end(), b.data(), 0.0));
  };
  EXPECT_NEAR(work(carried, values), work(loads, mapped), 1e-11);
  EXPECT_NEAR(work(carried, Matrix(points.rows(), 2, 1)), work(loads, Matrix(loads.rows(), 2, 1)),
              1e-11);
  EXPECT_THROW(static_cast<void>(stored.apply(Matrix(world.rank() == 0 ? 1 : points.rows(), 1, 0))),
               Error);
}

TEST(DegreeZero, GivesTheNearestSamplesValue) {
  Random random(5);
  ModelOptions options = unscaled();
  options.degree = 0;
  for (const Index d : {1, 2, 7}) {
    const Matrix points = uniform_points(random, 300, d);
    const Matrix queries = uniform_points(random, 200, d, -0.2, 1.2);
    const Matrix values = evaluate(curved, points);
    const Prediction found = predict_checked(points, values, queries, options, 0);
    for (Index i = 0; i < queries.rows(); ++i) {
      std::vector<double> squares;
      for (Index k = 0; k < points.rows(); ++k)
        squares.push_back(squared_distance(points.row(k).data(), queries.row(i).data(), d));
      EXPECT_EQ(found.values(i, 0), values(std::ranges::min_element(squares) - squares.begin(), 0));
    }
    EXPECT_EQ(found.status, predict_on(MPI_COMM_WORLD, points, values, queries).status);
    expect_alike(found.values.flat(),
                 predict_on(MPI_COMM_WORLD, points, values, queries, options, {.status = false})
                     .values.flat(),
                 0);
  }
}

}  // namespace
}  // namespace barynet::testing
