#include <gmock/gmock.h>

#include <numbers>

#include "barynet/network/operator.hpp"
#include "support/model_runs.hpp"

namespace barynet::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;
using Point = std::span<const double>;
constexpr double turn = 2 * std::numbers::pi;

class Axes : public ::testing::Test {
 protected:
  Random random{1};
  Communicator world{MPI_COMM_WORLD};
  ModelOptions options;
};

double power_law(Point x) { return 3 * std::pow(x[0], 1.5) / std::sqrt(x[1]); }

/// From the unit square to 27 decades by 6.
Matrix over_decades(MatrixView unit) {
  return tabulate(unit.rows(), 2, [&](Index i, Index j) {
    return std::pow(10, j == 0 ? 27 * unit(i, j) - 12 : 6 * unit(i, j));
  });
}

TEST_F(Axes, APowerLawOver27DecadesIsExact) {
  options.log = {"x1", "x2", "value"};
  const Matrix queries = over_decades(uniform_points(random, 500, 2));
  for (const Matrix& unit :
       {lattice_points(28, 2), stacked(lattice_points(2, 2), uniform_points(random, 800, 2))}) {
    const Matrix points = over_decades(unit);
    for (options.degree = 1; options.degree <= 3; options.degree += 2) {
      const Prediction found = predict_on(MPI_COMM_WORLD, points, evaluate(power_law, points),
                                          queries, options, {.gradients = true});
      for (Index i = 0; i < queries.rows(); ++i) {
        const double exact = power_law(queries.row(i));
        EXPECT_NEAR(found.values(i, 0) / exact, 1, 1e-10);
        EXPECT_NEAR(found.gradients(i, 0) * queries(i, 0) / exact, 1.5, 1e-9);
        EXPECT_NEAR(found.gradients(i, 1) * queries(i, 1) / exact, -0.5, 1e-9);
        EXPECT_TRUE(std::isnan(found.bound[i]));
      }
    }
  }
}

TEST_F(Axes, ALogOfANumberThatIsNotPositiveIsRefusedByRow) {
  options.log = {"x2", "value"};
  const Matrix points = uniform_points(random, 50, 2, 1, 2);
  Matrix values(50, 1, 1);
  Matrix queries = points;
  queries(40, 1) = -2;
  const auto run = [&](Extras extras) {
    return [&, extras] { predict_on(MPI_COMM_WORLD, points, values, queries, options, extras); };
  };
  EXPECT_THAT(run({}), ThrowsMessage<Error>(HasSubstr("'x2' is -2 in query 41")));
  EXPECT_THAT(run({.weights = true}), ThrowsMessage<Error>(HasSubstr("no weights")));
  values(33, 0) = 0;
  EXPECT_THAT(run({}), ThrowsMessage<Error>(HasSubstr("'value' is 0 in sample 34")));
}

TEST_F(Axes, NewValuesAreMappedAsTheOldWere) {
  options.log = {"value"};
  options.periodic = {{"x1", 1}};
  const Matrix points = uniform_points(random, 300, 2);
  const Matrix queries = uniform_points(random, 100, 2);
  const Matrix values = uniform_points(random, 300, 2, 1, 100);
  const MatrixView own = own_rows(world, points);
  Model model(MPI_COMM_WORLD, own, Matrix(own.rows(), 1, 1), options);
  model.set_values(own_rows(world, values));
  const Matrix found = model.predict(queries).values;
  const Matrix fresh = predict_on(MPI_COMM_SELF, points, values, queries, options).values;
  for (Index i = 0; i < size_of(fresh.flat()); ++i)
    EXPECT_NEAR(found.flat()[i], fresh.flat()[i], 1e-10);
}

double wave(Point x) { return std::sin(turn * x[0] + 1) * std::cos(turn * x[1]); }

Matrix shifted(Matrix points, double shift) {
  for (Index i = 0; i < points.rows(); ++i) points(i, 0) += shift;
  return points;
}

TEST_F(Axes, AShiftOfHalfAPeriodChangesNoValue) {
  const auto changed = [&](const std::function<double(Index, Index, double)>& change) {
    return tabulate(600, 2, [&](Index i, Index j) { return change(i, j, uniform(random)); });
  };
  const Matrix scattered = uniform_points(random, 600, 2);
  const std::vector<Matrix> layouts{
      scattered, lattice_points(17, 2),
      // A gap across the seam, tracks, and twins
      changed([](Index, Index j, double u) { return j == 0 ? 0.2 + 0.5 * u : u; }),
      changed([](Index i, Index j, double u) { return j == 0 ? u : 0.2 * double(i % 6); }),
      changed([&](Index i, Index j, double u) { return scattered(i / 2, j) + 1e-4 * u; })};
  const Matrix queries = uniform_points(random, 400, 2, -0.2, 1.2);
  for (Index layout = 0; layout < size_of(layouts); ++layout) {
    const Matrix& points = layouts[layout];
    const Matrix values = evaluate(wave, points);
    for (const bool both : {false, true}) {
      options.periodic = {{"x1", 1}};
      if (both) options.periodic.push_back({"x2", 1});
      for (options.degree = 1; options.degree <= 3; options.degree += 2) {
        const Matrix here = predict_checked(points, values, queries, options, 1e-10).values;
        const Matrix there =
            predict_on(MPI_COMM_WORLD, shifted(points, 0.5), values, shifted(queries, 0.5), options)
                .values;
        double largest = 0;
        for (Index i = 0; i < queries.rows(); ++i)
          largest = std::max(largest, std::abs(here(i, 0) - there(i, 0)));
        EXPECT_LT(largest, 1e-10) << layout << (both ? " torus " : " cylinder ") << options.degree;
      }
    }
  }
}

TEST_F(Axes, ErrorsBesideTheSeamMatchThoseInside) {
  options.periodic = {{"x1", 1}, {"x2", 1}};
  const Matrix points = uniform_points(random, 8000, 2);
  const Matrix seam = tabulate(4000, 2, [&](Index, Index j) {
    return j == 0 ? uniform(random, -0.02, 0.02) : uniform(random);
  });
  const auto typical_error = [&](MatrixView queries) {
    const Prediction found =
        predict_on(MPI_COMM_WORLD, points, evaluate(wave, points), queries, options);
    EXPECT_EQ(count_status(found, Status::inside), queries.rows());
    double sum = 0;
    for (Index i = 0; i < queries.rows(); ++i)
      sum += std::abs(found.values(i, 0) - wave(queries.row(i)));
    return sum;
  };
  // The wave's curvature is as large half a period on.
  EXPECT_NEAR(typical_error(seam) / typical_error(shifted(seam, 0.5)), 1, 0.25);
}

TEST_F(Axes, ALeftOutSampleLearnsNothingFromItsImages) {
  options.periodic = {{"x1", 1}};
  Matrix points = uniform_points(random, 200, 2);
  Matrix values(200, 1, 0);
  points(7, 1) = 1.1;
  values(7, 0) = 1;
  const Model model(MPI_COMM_WORLD, own_rows(world, points), own_rows(world, values), options);
  EXPECT_LT(model.leave_one_out(points).values(7, 0), 0.05);
}

TEST_F(Axes, PeriodicWeightsAreOnTheUsersRows) {
  options.periodic = {{"x1", 1}};
  const Matrix points = uniform_points(random, 200, 2);
  const Matrix values = evaluate(wave, points);
  const Matrix queries = uniform_points(random, 200, 2, -1, 1);
  const Matrix expected = predict_on(MPI_COMM_SELF, points, values, queries, options).values;
  const Operator map(MPI_COMM_WORLD, own_rows(world, points), queries, options);
  const Matrix found = map.apply(own_rows(world, values));
  for (Index i = 0; i < queries.rows(); ++i) EXPECT_NEAR(found(i, 0), expected(i, 0), 1e-12);
}

TEST_F(Axes, DirectionsMeetAcrossNorth) {
  options.angles = {"value1"};
  const Matrix points({0, 1, 2}, 1);
  const Matrix values({350, 350, 10, 10, 190, 190}, 2);
  const Prediction found = predict_on(MPI_COMM_WORLD, points, values, Matrix({0.5, 0, 1.5}, 1),
                                      options, {.gradients = true});
  EXPECT_EQ(found.values(0, 0), 0);
  EXPECT_NEAR(found.values(0, 1), 180, 1e-12);
  EXPECT_NEAR(found.values(1, 0), 350, 1e-12);
  EXPECT_TRUE(std::isnan(found.values(2, 0)));  // Between opposites
  EXPECT_NEAR(found.gradients(0, 0), 2 * std::tan(turn / 36) * 360 / turn, 1e-10);
  EXPECT_NEAR(found.gradients(0, 1), -340, 1e-10);
}

TEST_F(Axes, IntervalsAndExpectedErrorsAreInTheUsersUnits) {
  options.log = {"value1"};
  options.angles = {"value2"};
  const auto truths = [](MatrixView points) {
    return tabulate(points.rows(), 2, [&](Index i, Index j) {
      return j == 0 ? 1e6 * std::exp(2 * wave(points.row(i))) : 100 * wave(points.row(i));
    });
  };
  const Matrix points = uniform_points(random, 3000, 2);
  const Matrix queries = uniform_points(random, 3000, 2, 0.1, 0.9);
  const Matrix exact = truths(queries);
  const Model model(MPI_COMM_WORLD, own_rows(world, points), truths(own_rows(world, points)),
                    options);
  const Prediction found = model.predict(queries, {.interval = true});
  const std::vector<double> expected = model.expected_rmse(own_rows(world, queries));
  for (Index j = 0; j < 2; ++j) {
    double covered = 0;
    double squares = 0;
    for (Index i = 0; i < queries.rows(); ++i) {
      const double difference = found.values(i, j) - exact(i, j);
      const double error = j == 0 ? difference : std::remainder(difference, 360);
      covered += std::abs(error) <= found.interval(i, j) ? 1 : 0;
      squares += error * error;
    }
    EXPECT_GT(covered / 3000, 0.85) << j;
    EXPECT_LT(covered / 3000, j == 0 ? 0.96 : 1.01) << j;
    const double ratio = expected[j] / std::sqrt(squares / 3000);
    EXPECT_GT(ratio, 0.5) << j;
    EXPECT_LT(ratio, j == 0 ? 2 : 4) << j;
  }
}

/// To the nearest of the rows at which the target is missing, or else present.
double distance(MatrixView points, MatrixView values, Index target, bool to_missing, Point query) {
  double least = infinity;
  for (Index i = 0; i < points.rows(); ++i) {
    if (std::isnan(values(i, target)) == to_missing)
      least = std::min(least, std::hypot(points(i, 0) - query[0], points(i, 1) - query[1]));
  }
  return least;
}

TEST_F(Axes, QueriesBeyondReachAreInHolesForEveryBasis) {
  options.reach = 0.06;
  options.scale = {Scale::Rule::given, {1, 3}};  // The reach is not scaled
  const Matrix points = uniform_points(random, 150, 2);
  const Matrix values = evaluate(curved, points);
  Matrix queries = uniform_points(random, 400, 2, -0.1, 1.1);
  queries(5, 1) = missing;
  for (const Basis basis :
       {Basis::delaunay, Basis::nearest, Basis::patch, Basis::cover, Basis::kriging}) {
    options.basis = basis;
    if (basis == Basis::kriging) options.scale = {};
    options.holes = Holes::fill;
    const Prediction filled = predict_on(MPI_COMM_WORLD, points, values, queries, options);
    options.holes = Holes::automatic;
    const Prediction found = predict_on(MPI_COMM_WORLD, points, values, queries, options);
    EXPECT_EQ(found.status[5], Status::missing_coordinate);
    for (Index i = 6; i < queries.rows(); ++i) {
      const bool in_hole = distance(points, values, 0, false, queries.row(i)) > options.reach;
      EXPECT_EQ(found.status[i], in_hole ? Status::hole : filled.status[i]);
      EXPECT_EQ(std::isnan(found.values(i, 0)), in_hole);
      EXPECT_FALSE(std::abs(found.values(i, 0) - filled.values(i, 0)) > 1e-9);
    }
  }
}

TEST_F(Axes, AGridsMissingNodesAreHolesInTheirOwnTarget) {
  options = unscaled();
  Matrix points = lattice_points(12, 2);
  const Matrix values = tabulate(points.rows(), 3, [&](Index i, Index j) {
    return j > 0 && uniform(random) < 0.2 ? missing : affine(points.row(i));
  });
  const Matrix queries = uniform_points(random, 500, 2, -0.1, 1.1);
  const auto expect_holes = [&] {
    const Prediction found = predict_checked(points, values, queries, options);
    for (Index i = 0; i < queries.rows(); ++i) {
      bool any = false;
      for (Index j = 0; j < 3; ++j) {
        const bool in_hole = distance(points, values, j, true, queries.row(i)) <
                             distance(points, values, j, false, queries.row(i));
        EXPECT_EQ(std::isnan(found.values(i, j)), in_hole);
        any = any || in_hole;
      }
      EXPECT_EQ(found.status[i] == Status::hole, any);
    }
  };
  const auto holes = [&] {
    return count_status(predict_on(MPI_COMM_WORLD, points, values, queries, options), Status::hole);
  };
  EXPECT_EQ(holes(), 0);
  options.holes = Holes::nan;
  expect_holes();
  points = rotated(random, points);
  EXPECT_EQ(holes(), 0);
  options.holes = Holes::automatic;
  options.columns.is_grid = true;
  expect_holes();
}

}  // namespace
}  // namespace barynet::testing
