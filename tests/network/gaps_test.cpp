// Targets with missing values, against a model for each on just the rows that it has.

#include "barynet/core/threads.hpp"
#include "support/model_runs.hpp"

namespace barynet::testing {
namespace {

/// Target 0 is complete, 1 and 2 lack the same rows, 3 lacks a slab, and 4 two rows in five.
Matrix gappy_values(Random& random, MatrixView points, Index targets, double share) {
  const Matrix draws = uniform_points(random, points.rows(), targets);
  return tabulate(points.rows(), targets, [&](Index i, Index j) {
    const bool lacks = j == 3 ? std::abs(points(i, 0) - 0.4) < 0.06
                              : j > 0 && draws(i, j == 2 ? 1 : j) < (j == 4 ? 0.4 : share);
    return lacks ? missing : std::sin(affine(points.row(i)) + static_cast<double>(j));
  });
}

Matrix column_of(MatrixView matrix, Index column) {
  return tabulate(matrix.rows(), 1, [&](Index i, Index) { return matrix(i, column); });
}

Matrix grid_points(Index side, Index d) {
  return tabulate(std::llround(std::pow(side, d)), d, [&](Index i, Index j) {
    return static_cast<double>(i / std::llround(std::pow(side, j)) % side) /
           static_cast<double>(side - 1);
  });
}

bool is_near(double a, double b) {
  return std::isnan(a) ? std::isnan(b) : std::abs(a - b) <= 1e-9 * (1 + std::abs(b));
}

/// The model has this rank's share of the samples. Each target's own model has all, on one rank.
void expect_each_target_alone(const Model& model, MatrixView points, MatrixView values,
                              MatrixView queries, Extras extras, bool leave_out = false) {
  const auto ask = [&](const Model& asked) {
    return leave_out ? asked.leave_one_out(queries, extras) : asked.predict(queries, extras);
  };
  const Prediction all = ask(model);
  const Index d = extras.gradients ? points.columns() : 0;
  Buffer<Status> status(queries.rows(), Status::inside);
  std::vector<double> bound(queries.rows(), 0);
  Index wrong = 0;
  for (Index j = 0; j < values.columns(); ++j) {
    const Prediction own = ask(Model(points, column_of(values, j), model.options()));
    for (Index i = 0; i < queries.rows(); ++i) {
      wrong += is_near(all.values(i, j), own.values(i, 0)) ? 0 : 1;
      for (Index k = 0; k < d; ++k)
        wrong += is_near(all.gradients(i, j * d + k), own.gradients(i, k)) ? 0 : 1;
      status[i] = worst(status[i], own.status[i]);
      bound[i] = std::isnan(own.bound[i]) || own.bound[i] > bound[i] ? own.bound[i] : bound[i];
    }
    EXPECT_EQ(std::exchange(wrong, 0), 0) << "target " << j;
    if (!extras.weights) continue;
    const auto set = std::ranges::find_if(all.weights, [&](const SampleWeights& weights) {
      return std::ranges::count(weights.targets, j) > 0;
    });
    ASSERT_NE(set, all.weights.end());
    EXPECT_EQ(set->indptr, own.weights[0].indptr);
    EXPECT_EQ(set->indices, own.weights[0].indices);
    EXPECT_TRUE(std::ranges::equal(set->data, own.weights[0].data, is_near));
  }
  EXPECT_EQ(all.status, status);
  EXPECT_TRUE(std::ranges::equal(all.bound, bound, is_near));
}

Model shared_model(MatrixView points, MatrixView values, const ModelOptions& options,
                   Reporter& reporter = Reporter::silent()) {
  const Communicator world(MPI_COMM_WORLD);
  return {world, own_rows(world, points), own_rows(world, values), options, reporter};
}

Matrix own_queries(Random& random, Index count, Index d) {
  Matrix all = uniform_points(random, count, d, -0.1, 1.1);
  all(3, 0) = missing;
  return Matrix(own_rows(Communicator(MPI_COMM_WORLD), all));
}

TEST(Gaps, EachTargetIsAnsweredAsIfItsMissingRowsWereAbsent) {
  Random random(1);
  for (const Index d : {1, 2, 3, 5, 9}) {
    Matrix points = uniform_points(random, 600, d);
    points = stacked(points, points.view().slice(0, 30));
    const Matrix values = gappy_values(random, points, 9, 0.04);
    const Matrix queries = own_queries(random, 60, d);
    for (const Outside outside :
         {Outside::near, Outside::project, Outside::nan, Outside::extrapolate}) {
      if (d != 2 && outside != Outside::near) continue;
      SCOPED_TRACE(::testing::Message() << d << " dimensions, rule " << static_cast<int>(outside));
      ModelOptions options = unscaled();
      options.outside = outside;
      options.copy_limit = outside == Outside::near ? 0 : options.copy_limit;
      const Model model = shared_model(points, values, options);
      // Intervals make it search again, however many the queries are.
      expect_each_target_alone(model, points, values, queries,
                               {.interval = outside == Outside::near && d == 2});
      if (outside != Outside::near) continue;
      expect_each_target_alone(model, points, values, queries, {.gradients = true});
      expect_each_target_alone(model, points, values, queries, {.weights = true});
      expect_each_target_alone(shared_model(points, values, options), points, values,
                               own_rows(Communicator(MPI_COMM_WORLD), points.view().slice(10, 40)),
                               {}, true);
    }
  }
}

TEST(Gaps, HoldAtEveryDegreeAndBasis) {
  Random random(2);
  const Matrix points = uniform_points(random, 300, 2);
  const Matrix values = gappy_values(random, points, 12, 0.03);
  const Matrix queries = own_queries(random, 50, 2);
  std::vector<ModelOptions> tried(6, unscaled());
  tried[0].degree = 0;
  tried[1].degree = 3;
  tried[2].basis = Basis::nearest;
  tried[3].time = 0.5;
  tried[4].periodic = {{"x1", 1}};
  tried[5].reach = 0.05;
  for (const ModelOptions& options : tried) {
    SCOPED_TRACE(&options - tried.data());
    expect_each_target_alone(shared_model(points, values, options), points, values, queries, {});
  }
}

TEST(Gaps, OnAGridKeepCellsAndHoles) {
  Random random(3);
  for (const Index d : {2, 3}) {
    const Matrix points = grid_points(d == 2 ? 31 : 9, d);
    Matrix values = gappy_values(random, points, 8, 0.03);
    for (Index i = 0; i < points.rows(); ++i) values(i, 7) = i % 7 == 0 ? values(i, 0) : missing;
    const Matrix queries = stacked(own_queries(random, 80, d), points.view().slice(40, 9));
    for (const Holes holes : {Holes::fill, Holes::nan}) {
      SCOPED_TRACE(::testing::Message() << d << " dimensions, holes " << static_cast<int>(holes));
      ModelOptions options;
      options.holes = holes;
      for (const Extras extras : {Extras{}, Extras{.gradients = true}, Extras{.weights = true}})
        expect_each_target_alone(shared_model(points, values, options), points, values, queries,
                                 extras);
      options.degree = 2;
      expect_each_target_alone(shared_model(points, values, options), points, values, queries, {});
    }
  }
}

TEST(Gaps, LeaveATargetItsOwnGridOrSpan) {
  Random random(4);
  const Matrix queries = own_queries(random, 60, 2);
  const Matrix strays = uniform_points(random, 5, 2);
  const Matrix line = tabulate(
      200, 2, [](Index i, Index j) { return j == 0 ? static_cast<double>(i) / 200 : 0.5; });
  for (const Matrix& regular : {grid_points(15, 2), line}) {
    const Matrix points = stacked(strays, regular);
    const Matrix values = tabulate(points.rows(), 2, [&](Index i, Index j) {
      return j == 1 && i < strays.rows() ? missing : curved(points.row(i));
    });
    expect_each_target_alone(shared_model(points, values, {}), points, values, queries, {});
  }
}

TEST(Gaps, HoldOnTheSphere) {
  Random random(7);
  ModelOptions options;
  options.columns.inputs = {"lon", "lat"};
  // On the whole globe, and on a region that has an outside.
  for (const double width : {360.0, 40.0}) {
    const auto degrees = [&](MatrixView unit) {
      return tabulate(unit.rows(), 2, [&](Index i, Index j) {
        return (unit(i, j) - 0.5) * width * (j == 0 ? 1 : 0.4);
      });
    };
    const Matrix unit = uniform_points(random, 900, 2);
    const Matrix points = degrees(unit);
    const Matrix values = gappy_values(random, unit, 9, 0.04);
    const Matrix queries = degrees(own_queries(random, 60, 2));
    for (const Outside outside : {Outside::near, Outside::project}) {
      options.outside = outside;
      const Model model = shared_model(points, values, options);
      expect_each_target_alone(model, points, values, points.view().slice(0, 20), {}, true);
      expect_each_target_alone(model, points, values, queries, {.interval = true});
      expect_each_target_alone(model, points, values, queries, {.gradients = true});
    }
  }
}

class Log : public Reporter {
 public:
  void phase(std::string_view name) override { indexes += name == "index" ? 1 : 0; }
  void note(std::string_view /*text*/) override { ++lines; }
  int indexes = 0;
  int lines = 0;
};

TEST(Gaps, NewMasksKeepTheIndex) {
  const Communicator world(MPI_COMM_WORLD);
  Random random(5);
  ModelOptions options;
  options.scale.rule = Scale::Rule::none;
  options.holes = Holes::nan;
  for (const Matrix& points : {grid_points(25, 2), uniform_points(random, 600, 2)}) {
    const Matrix queries = own_queries(random, 40, 2);
    Log log;
    Model model = shared_model(points, gappy_values(random, points, 30, 0.02), options, log);
    EXPECT_LE(log.lines, 2);
    const Matrix one = column_of(gappy_values(random, points, 2, 0.02), 1);
    for (const Matrix& values : {gappy_values(random, points, 4, 0.03), one, one,
                                 evaluate(curved, points), gappy_values(random, points, 6, 0.01)}) {
      model.set_values(own_rows(world, values));
      const ThreadScope threads(3);
      expect_each_target_alone(model, points, values, queries, {});
    }
    EXPECT_LE(log.indexes, 1);
  }
}

TEST(Gaps, ShareTrialsAndStillCover) {
  Random random(6);
  for (const Matrix& points : {uniform_points(random, 2500, 2), grid_points(50, 2)}) {
    const auto bumps = [](std::span<const double> x) {
      return std::sin(5 * x[0]) * std::cos(4 * x[1]);
    };
    Matrix values = gappy_values(random, points, 3, 0.08);
    for (Index i = 0; i < points.rows(); ++i)
      values(i, 1) = 0 * values(i, 1) + bumps(points.row(i));
    const Matrix queries = uniform_points(random, 3000, 2, 0.02, 0.98);
    const Extras extras{.interval = true};
    const Prediction all = predict_on(MPI_COMM_WORLD, points, values, queries, {}, extras);
    const Prediction alone = predict_on(MPI_COMM_SELF, points, values, queries, {}, extras);
    const Prediction own = Model(points, column_of(values, 1)).predict(queries, extras);
    double covered = 0, width = 0, own_width = 0;
    for (Index i = 0; i < queries.rows(); ++i) {
      const double error = all.values(i, 1) - bumps(queries.row(i));
      covered += std::abs(error) <= all.interval(i, 1) ? 1 : 0;
      width += all.interval(i, 1);
      own_width += own.interval(i, 0);
      ASSERT_NEAR(all.interval(i, 1) / alone.interval(i, 1), 1, 1e-6);
    }
    EXPECT_GT(covered / static_cast<double>(queries.rows()), 0.85);
    EXPECT_NEAR(width / own_width, 1, 0.2);
  }
}

TEST(Intervals, CoverWideHolesAmongManySamples) {
  Random random(8);
  const Matrix all = uniform_points(random, 50000, 2);
  Matrix points(0, 2), queries(0, 2);
  for (Index i = 0; i < all.rows(); ++i) {
    const double gap =
        std::hypot(std::fmod(all(i, 0), 0.25) - 0.125, std::fmod(all(i, 1), 0.25) - 0.125);
    (gap < 0.04 ? queries : points).append(all.row(i));
  }
  const Extras extras{.interval = true};
  const Prediction found =
      predict_on(MPI_COMM_WORLD, points, evaluate(curved, points), queries, {}, extras);
  const Prediction alone =
      predict_on(MPI_COMM_SELF, points, evaluate(curved, points), queries, {}, extras);
  double covered = 0, widths = 0, errors = 0;
  for (Index i = 0; i < queries.rows(); ++i) {
    const double error = std::abs(found.values(i, 0) - curved(queries.row(i)));
    covered += error <= found.interval(i, 0) ? 1 : 0;
    widths += found.interval(i, 0);
    errors += error;
    ASSERT_NEAR(found.interval(i, 0) / alone.interval(i, 0), 1, 1e-6);
  }
  EXPECT_GT(covered / static_cast<double>(queries.rows()), 0.8);
  EXPECT_LT(widths, 4 * errors);
}

TEST(Intervals, ScaleWithValuesUpToTheLargest) {
  Random random(9);
  const Matrix points = uniform_points(random, 400, 2);
  const Matrix queries = uniform_points(random, 200, 2);
  const auto expected = [&](double unit) {
    const Matrix values =
        evaluate([&](auto x) { return unit * std::sin(4 * x[0] + 3 * x[1] * x[1]); }, points);
    return Model(points, values, unscaled()).expected_rmse(queries)[0] / unit;
  };
  EXPECT_NEAR(expected(1e307) / expected(1), 1, 0.25);
  EXPECT_NEAR(expected(1e308) / expected(1), 1, 0.5);
}

}  // namespace
}  // namespace barynet::testing
