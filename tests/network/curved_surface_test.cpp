#include <gmock/gmock.h>

#include <numbers>

#include "barynet/network/operator.hpp"
#include "support/model_runs.hpp"

namespace barynet::testing {
namespace {

constexpr double full_turn = 2 * std::numbers::pi;

/// The point at two parameters in [0, 1], moved outwards along the normal.
using Shape = std::function<std::vector<double>(double u, double v, double off)>;

std::vector<double> sphere(double u, double v, double off) {
  const double ring = (1 + off) * 2 * std::sqrt(v * (1 - v));
  return {ring * std::cos(full_turn * u), ring * std::sin(full_turn * u), (1 + off) * (2 * v - 1)};
}
std::vector<double> cylinder(double u, double v, double off) {
  return {(1 + off) * std::cos(full_turn * u), (1 + off) * std::sin(full_turn * u), 3 * v};
}
std::vector<double> torus(double u, double v, double off) {
  const double ring = 1 + (0.4 + off) * std::cos(full_turn * v);
  return {ring * std::cos(full_turn * u), ring * std::sin(full_turn * u),
          (0.4 + off) * std::sin(full_turn * v)};
}
std::vector<double> circle(double u, double /*v*/, double off) {
  return {(1 + off) * std::cos(full_turn * u), (1 + off) * std::sin(full_turn * u)};
}
std::vector<double> helix(double u, double /*v*/, double off) {
  return cylinder(2 * u, u / 2, off);
}

Matrix on(const Shape& shape, MatrixView parameters, double off = 0) {
  Matrix points(0, size_of(shape(0, 0, 0)));
  for (Index i = 0; i < parameters.rows(); ++i)
    points.append(shape(parameters(i, 0), parameters(i, 1), off));
  return points;
}

/// Even, but no lattice. Errors on it fall steadily, as those on random points do not.
Matrix spiral(Index count) {
  return tabulate(count, 2, [&](Index i, Index j) {
    const double place = static_cast<double>(i) + 0.5;
    return j == 0 ? std::fmod(place * std::numbers::phi, 1) : place / static_cast<double>(count);
  });
}

Matrix mesh(Index round, Index along) {
  return tabulate(round * along, 2, [&](Index i, Index j) {
    const Index ring = i / round;
    return j == 0 ? static_cast<double>(i % round) / static_cast<double>(round)
                  : static_cast<double>(ring) / static_cast<double>(along - 1);
  });
}

double swell(std::span<const double> x) {
  return std::sin(2 * x[0] + x[1]) * std::cos(1.5 * x.back()) + x[1] * x[1];
}

ModelOptions of_degree(int degree) {
  ModelOptions options = unscaled();
  options.degree = degree;
  return options;
}

double rms_difference(MatrixView a, MatrixView b) {
  const double squares = squared_distance(a.data(), b.data(), a.rows());
  return std::sqrt(squares / static_cast<double>(a.rows()));
}

/// Against the swell at the queries' places on the shape.
double error_on(const Shape& shape, MatrixView parameters, int degree, double off = 0) {
  Random random(1);
  const Matrix places = uniform_points(random, 250, 2);
  const Matrix points = on(shape, parameters);
  const Prediction found = predict_on(MPI_COMM_WORLD, points, evaluate(swell, points),
                                      on(shape, places, off), of_degree(degree));
  return rms_difference(found.values, evaluate(swell, on(shape, places)));
}

TEST(CurvedSurface, EveryDegreeKeepsItsOrder) {
  for (const Shape shape : {sphere, cylinder, torus}) {
    for (const int degree : {2, 3, 5}) {
      // The spacing falls fourfold.
      const double gain =
          error_on(shape, spiral(1500), degree) / error_on(shape, spiral(24000), degree);
      EXPECT_GE(std::log2(gain) / 2, degree + 0.5) << "degree " << degree;
    }
  }
}

TEST(CurvedSurface, KeepsItsOrderOnRandomPointsStretchedMeshesAndCurves) {
  Random random(2);
  const auto order = [](const Shape& shape, MatrixView coarse, MatrixView fine) {
    return std::log2(error_on(shape, coarse, 3) / error_on(shape, fine, 3)) / 2;
  };
  const Matrix few = uniform_points(random, 1500, 2);
  EXPECT_GE(order(torus, few, uniform_points(random, 24000, 2)), 3.5);
  EXPECT_GE(order(cylinder, mesh(48, 24), mesh(192, 96)), 3.5);
  EXPECT_GE(order(cylinder, mesh(200, 16), mesh(800, 64)), 3.5);
  EXPECT_GE(order(circle, spiral(144), spiral(576)), 3.5);
  EXPECT_GE(order(helix, spiral(233), spiral(932)), 3.5);
}

TEST(CurvedSurface, QueriesSlightlyOffBeatTheNearestSample) {
  const Matrix parameters = spiral(4000);
  for (const Shape shape : {sphere, cylinder, torus}) {
    for (const double off : {1e-3, -1e-3}) {
      const double linear = error_on(shape, parameters, 1, off);
      EXPECT_LT(linear, error_on(shape, parameters, 0, off) / 3);
      EXPECT_LT(error_on(shape, parameters, 3, off), linear);
    }
  }
  // Outside the hull the offset costs nothing.
  EXPECT_LT(error_on(sphere, parameters, 3, 1e-3), 1.1 * error_on(sphere, parameters, 3));
}

/// Queries on the shape, and at every depth on both sides of it.
Matrix around(const Shape& shape, Random& random) {
  Matrix queries = on(shape, uniform_points(random, 30, 2));
  for (const double off : {1e-5, 1e-3, 5e-3, 0.02, 0.05, 0.1, 0.3}) {
    for (const double sign : {-1, 1})
      queries.append(on(shape, uniform_points(random, 15, 2), sign * off).flat());
  }
  return queries;
}

TEST(CurvedSurface, IsExactAtSamplesAndForAffineTargetsInsideTheHull) {
  Random random(3);
  for (const Shape shape : {sphere, torus, circle, helix}) {
    const Matrix points = on(shape, uniform_points(random, 1200, 2));
    const Matrix queries = around(shape, random);
    ModelOptions options = of_degree(3);
    const Matrix values = evaluate(affine, points);
    const Prediction found = predict_on(MPI_COMM_WORLD, points, values, queries, options);
    EXPECT_GT(count_status(found, Status::inside), 50);
    for (Index i = 0; i < queries.rows(); ++i) {
      if (found.status[i] != Status::inside) continue;
      EXPECT_NEAR(found.values(i, 0), affine(queries.row(i)), 1e-9);
    }
    const MatrixView some = points.view().slice(0, 50);
    const Matrix swells = evaluate(swell, points);
    EXPECT_LT(largest_error(predict_on(MPI_COMM_WORLD, points, swells, some, options), swell, some),
              1e-13);
    options.outside = Outside::extrapolate;
    EXPECT_LT(largest_error(predict_on(MPI_COMM_WORLD, points, values, queries, options), affine,
                            queries),
              1e-8);
  }
}

TEST(CurvedSurface, DoesNotDependOnRanksOrRowOrder) {
  Random random(4);
  for (const Matrix& points :
       {on(torus, uniform_points(random, 1500, 2)), on(torus, mesh(150, 12))})
    predict_checked(points, evaluate(swell, points), around(torus, random), of_degree(3), 1e-10);
}

TEST(CurvedSurface, GradientsAreTheDerivativesOfTheValues) {
  Random random(5);
  constexpr double step = 1e-10;  // The simplices beside a curve are very thin
  for (const Shape shape : {torus, circle, helix}) {
    const Matrix points = on(shape, uniform_points(random, 1200, 2));
    const Matrix values = tabulate(points.rows(), 2, [&](Index i, Index j) {
      return swell(points.row(i)) + (j == 0 ? 0 : 0.2 * normal(random));
    });
    const Matrix queries = around(shape, random);
    const Index d = queries.columns();
    const auto at = [&](Index axis, double shift, Extras extras = {}) {
      const Matrix moved = tabulate(queries.rows(), d, [&](Index i, Index j) {
        return queries(i, j) + (j == axis ? shift : 0);
      });
      return predict_on(MPI_COMM_WORLD, points, values, moved, of_degree(3), extras);
    };
    const Matrix gradients = at(0, 0, {.gradients = true}).gradients;
    Index wrong = 0;
    for (Index axis = 0; axis < d; ++axis) {
      const Matrix ahead = at(axis, step).values;
      const Matrix behind = at(axis, -step).values;
      for (Index i = 0; i < 2 * queries.rows(); ++i) {
        const double slope = (ahead.flat()[i] - behind.flat()[i]) / (2 * step);
        wrong += Index{
            !(std::abs(gradients.flat()[i * d + axis] - slope) < 1e-3 * (1 + std::abs(slope)))};
      }
    }
    // A few differences straddle a crease.
    EXPECT_LT(wrong, size_of(gradients.flat()) / 100);
  }
}

TEST(CurvedSurface, TheSidesOfAThinWingStayApart) {
  // The sides are a fifth of their spacing apart, and their values differ by 1.
  const Shape wing = [](double u, double v, double off) {
    const double x = std::abs(2 * u - 1);
    const double half = 0.01 * std::sqrt(x) * (1 - x) + off;
    return std::vector{x, v, 0.2 * x * (1 - x) + (u < 0.5 ? half : -half)};
  };
  const auto pressures = [&](MatrixView parameters) {
    return tabulate(parameters.rows(), 1, [&](Index i, Index) {
      return swell(wing(parameters(i, 0), parameters(i, 1), 0)) + (parameters(i, 0) < 0.5 ? 1 : 0);
    });
  };
  Random random(6);
  const Matrix places = tabulate(300, 2, [&](Index i, Index j) {
    return j == 1 ? uniform(random) : 0.5 + (i % 2 == 0 ? 1 : -1) * uniform(random, 0.12, 0.38);
  });
  for (const Matrix& parameters : {uniform_points(random, 5000, 2), mesh(100, 50)}) {
    const Matrix points = on(wing, parameters);
    const Matrix queries = on(wing, places);
    const Matrix values = pressures(parameters);
    const Prediction found = predict_checked(points, values, queries, of_degree(3), 1e-10);
    EXPECT_LT(rms_difference(found.values, pressures(places)), 1e-4);
    // Without values, no limiter can help.
    const Matrix stored = Operator(points, queries, of_degree(3)).apply(values);
    EXPECT_LT(rms_difference(stored, pressures(places)), 1e-4);
  }
}

TEST(CurvedSurface, ASampleThatIsLeftOutDoesNotServeItself) {
  const Matrix points = on(torus, spiral(1500));
  const Matrix values = evaluate(swell, points);
  Matrix spiked = values;
  spiked(700, 0) += 100;
  const auto left_out = [&](MatrixView given) {
    return Model(points, given, of_degree(3)).leave_one_out(points.view().slice(700, 1)).values;
  };
  EXPECT_EQ(left_out(values)(0, 0), left_out(spiked)(0, 0));
  EXPECT_NEAR(left_out(values)(0, 0), values(700, 0), 5e-3);
}

TEST(CurvedSurface, AStoredMapMatchesTheModelAndConservesForce) {
  const Communicator world(MPI_COMM_WORLD);
  Random random(7);
  const Matrix all_points = on(torus, spiral(3000));
  const Matrix all_queries =
      stacked(on(torus, uniform_points(random, 1000, 2)), around(torus, random));
  const Matrix all_forces = uniform_points(random, all_queries.rows(), 3, -0.5, 1);
  const MatrixView points = own_rows(world, all_points);
  const MatrixView queries = own_rows(world, all_queries);
  const MatrixView forces = own_rows(world, all_forces);
  const Matrix values = evaluate(swell, points);
  for (const int degree : {1, 3}) {
    const Model model(world, points, values, of_degree(degree));
    const Prediction direct = model.predict(queries, {.weights = true});
    const Operator exported(world, direct.weights[0], points.rows());
    EXPECT_LT(rms_difference(exported.apply(values), direct.values), 1e-13);

    const Operator map(world, points, queries, of_degree(degree));
    EXPECT_LT(rms_difference(map.apply(values), direct.values), degree == 1 ? 1e-13 : 2e-3);
    const Matrix carried = map.apply_transpose(forces);
    for (Index j = 0; j < 3; ++j) {
      const auto total = [&](MatrixView loads) {
        long double sum = 0;
        for (Index i = 0; i < loads.rows(); ++i) sum += loads(i, j);
        return world.sum(static_cast<double>(sum));
      };
      EXPECT_NEAR(total(carried) / total(forces), 1, 1e-13);
    }
  }
}

TEST(CurvedSurface, TheLogTellsASurfaceFromACloudOrAStack) {
  struct Notes : Reporter {
    void note(std::string_view line) override { text += line; }
    std::string text;
  };
  const auto log = [](MatrixView points) {
    Notes notes;
    const Model model(Ranks(), points, evaluate(swell, points), of_degree(2), notes);
    return notes.text;
  };
  using ::testing::HasSubstr;
  Random random(8);
  EXPECT_THAT(log(on(torus, spiral(2000))), HasSubstr("lie on a surface"));
  EXPECT_THAT(log(on(helix, spiral(2000))), HasSubstr("lie on a curve"));
  EXPECT_THAT(log(on(cylinder, mesh(1000, 20))), HasSubstr("lie on a surface"));
  const Matrix heads = uniform_points(random, 60, 2);
  const Matrix boreholes = tabulate(
      12'000, 3, [&](Index i, Index j) { return j < 2 ? heads(i % 60, j) : uniform(random); });
  for (const Matrix& points : {uniform_points(random, 2000, 2), uniform_points(random, 2000, 3),
                               mesh(400, 15), boreholes}) {
    EXPECT_THAT(log(points), Not(HasSubstr("lie on")));
  }
}

}  // namespace
}  // namespace barynet::testing
