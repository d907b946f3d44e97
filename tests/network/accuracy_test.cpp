// Higher degrees, extrapolation, gradients, weights and leave-one-out, through the library.

#include "barynet/core/hash.hpp"
#include "support/families.hpp"
#include "support/model_runs.hpp"

namespace barynet::testing {
namespace {

ModelOptions with(int degree, Outside outside = Outside::project) {
  ModelOptions options = unscaled();
  options.degree = degree;
  options.outside = outside;
  return options;
}

/// Has every monomial up to this degree, and values of about one on the unit cube.
Target polynomial(int degree) {
  return [degree](std::span<const double> x) {
    double sum = 0;
    for (int ridge = 1; ridge <= 4; ++ridge) {
      double along = 0.3;
      for (Index j = 0; j < size_of(x); ++j)
        along += std::sin(static_cast<double>(ridge * (3 * j + 1))) * (x[j] - 0.5);
      sum += std::pow(along, degree);
    }
    return sum;
  };
}

Prediction on_world(MatrixView points, const Target& target, MatrixView queries,
                    const ModelOptions& options, Extras extras = {}) {
  return predict_on(MPI_COMM_WORLD, points, evaluate(target, points), queries, options, extras);
}

double largest_gap(MatrixView a, MatrixView b) {
  double largest = 0;
  for (Index i = 0; i < size_of(a.flat()); ++i) {
    const double gap = std::abs(a.flat()[i] - b.flat()[i]);
    if (!(gap <= largest)) largest = std::isnan(gap) ? infinity : gap;
  }
  return largest;
}

Matrix shifted(Matrix points, Index axis, double step) {
  for (Index i = 0; i < points.rows(); ++i) points(i, axis) += step;
  return points;
}

/// The rows that are inside the samples' hull.
Matrix inside(MatrixView points, MatrixView queries) {
  const Prediction found = on_world(points, affine, queries, unscaled());
  std::vector<Index> rows;
  for (Index i = 0; i < queries.rows(); ++i) {
    if (found.status[i] == Status::inside) rows.push_back(i);
  }
  return select_rows(queries, rows);
}

TEST(Degree, ReproducesPolynomialsUpToTheHull) {
  Random random(1);
  for (int degree = 2; degree <= 5; ++degree) {
    for (const Index d : {1, 2, 3}) {
      for (const Matrix& points :
           {uniform_points(random, 300 * d, d), lattice_points(d == 3 ? 9 : 16, d)}) {
        SCOPED_TRACE(::testing::Message() << degree << " in " << d << " from " << points.rows());
        Matrix queries = inside(points, uniform_points(random, d == 3 ? 60 : 300, d));
        queries.append(points.view().slice(0, 5).flat());
        const Target target = polynomial(degree);
        const Prediction found =
            predict_checked(points, evaluate(target, points), queries, with(degree));
        EXPECT_LT(largest_error(found, target, queries), 1e-8);
      }
    }
  }
}

TEST(Degree, ConvergesAtOneOrderMore) {
  Random random(2);
  const Matrix queries = uniform_points(random, 500, 2, 0.1, 0.9);
  for (int degree = 2; degree <= 5; ++degree) {
    const auto error = [&](Index count) {
      const Prediction found =
          on_world(uniform_points(random, count, 2), curved, queries, with(degree));
      double sum = 0;
      for (Index i = 0; i < queries.rows(); ++i)
        sum += std::abs(found.values(i, 0) - curved(queries.row(i)));
      return sum;
    };
    const double coarse = error(1000);
    EXPECT_GT(std::log2(coarse / error(16000)) / 2, degree + 0.7) << degree;
  }
}

TEST(Degree, KeepsSamplesAndPlanesAndStaysNearNoiseOnAwkwardSets) {
  Random random(3);
  for (const std::string_view family : family_names) {
    const int degree = 2 + static_cast<int>(pick(random, 4));
    SCOPED_TRACE(::testing::Message() << family << " at degree " << degree);
    const Matrix points = draw_samples(random, family, 200, 2);
    const Matrix queries = mixtures(random, points, 100, 3);
    const Matrix planar = evaluate(affine, points);
    const Prediction plane = predict_checked(points, planar, queries, with(degree), 1e-8);
    EXPECT_LT(largest_error(plane, affine, queries), 1e-7);

    const Target noise = [](auto x) { return unit_interval(hash_point(x)); };
    EXPECT_EQ(largest_error(on_world(points, noise, points, with(degree)), noise, points), 0);
    EXPECT_LT(largest_error(on_world(points, noise, queries, with(degree)), noise, queries), 4);
  }
}

TEST(Degree, IsLoweredAndCountedOnLines) {
  const Matrix points = tabulate(2000, 2, [](Index i, Index j) {
    return static_cast<double>(j == 0 ? i % 2 : i / 2) / (j == 0 ? 1 : 999);
  });
  Model model(MPI_COMM_SELF, {points, evaluate(affine, points)}, with(3));
  const Matrix queries(7, 2, 0.4);
  EXPECT_LT(largest_error(model.predict(queries), affine, queries), 1e-12);
  EXPECT_EQ(model.queries_lowered(), 7);
}

TEST(Degree, RefusesAnAbsurdStencil) {
  Random random(4);
  const Matrix points = uniform_points(random, 50, 10);
  EXPECT_THROW(on_world(points, affine, points, with(5)), Error);
  EXPECT_EQ(largest_error(on_world(points, affine, points, with(3)), affine, points), 0);
}

TEST(Extrapolate, ReproducesPlanesFromEveryFamily) {
  Random random(5);
  for (const std::string_view family : family_names) {
    for (const Index d : {1, 2, 3, 20, 40}) {
      if (d > 3 && family != "uniform" && family != "tilted flat" && family != "binary") continue;
      SCOPED_TRACE(::testing::Message() << family << " in " << d);
      const Matrix points = draw_samples(random, family, 150, d);
      // On lines through two samples, so in their span.
      const Matrix ends = mixtures(random, points, 40, 1);
      const Matrix queries =
          tabulate(20, d, [&](Index i, Index j) { return 3 * ends(i, j) - 2 * ends(i + 20, j); });
      const Prediction found = predict_checked(points, evaluate(affine, points), queries,
                                               with(1, Outside::extrapolate), 1e-7);
      EXPECT_LT(largest_error(found, affine, queries), 1e-6);
    }
  }
}

TEST(Extrapolate, HasAValidBoundAndIgnoresThinSimplices) {
  Random random(6);
  const Target bowl = [](auto x) {
    return std::inner_product(x.begin(), x.end(), x.begin(), 0.0) / 2;
  };
  for (const Index d : {1, 2, 5, 40}) {
    const Matrix points = uniform_points(random, 400, d);
    const Matrix queries = uniform_points(random, 60, d, -0.3, 1.3);
    const Prediction found =
        predict_checked(points, evaluate(bowl, points), queries, with(1, Outside::extrapolate));
    ASSERT_GT(count_status(found, Status::outside), 10);
    for (Index i = 0; i < queries.rows(); ++i) {
      const double error = std::abs(found.values(i, 0) - bowl(queries.row(i)));
      EXPECT_LE(error, found.bound[i] * (1 + 1e-9) + 1e-15);
      EXPECT_LT(error, 0.12 * static_cast<double>(d));
    }
  }
}

TEST(Gradients, AreTheSurfacesDerivatives) {
  Random random(7);
  constexpr double step = 1e-8;
  for (const int degree : {1, 2, 5}) {
    for (const Outside outside : {Outside::project, Outside::extrapolate}) {
      const Index d = degree == 2 ? 3 : 2;
      const Matrix points = uniform_points(random, 250, d);
      const Matrix queries = uniform_points(random, 150, d, -0.1, 1.1);
      const Target bumpy = [](auto x) { return curved(x) + unit_interval(hash_point(x)) / 50; };
      const auto at = [&](MatrixView places) {
        return on_world(points, bumpy, places, with(degree, outside), {.gradients = true});
      };
      const Matrix found = at(queries).gradients;
      for (Index axis = 0; axis < d; ++axis) {
        const Matrix above = at(shifted(queries, axis, step)).values;
        const Matrix below = at(shifted(queries, axis, -step)).values;
        for (Index i = 0; i < queries.rows(); ++i) {
          ASSERT_NEAR(found(i, axis), (above(i, 0) - below(i, 0)) / (2 * step), 1e-4) << degree;
        }
      }
    }
  }
}

TEST(Gradients, AreRightAndTheSameOnAnyRanksAtNodesAndOnFaces) {
  const Matrix points = lattice_points(13, 2);
  const Matrix queries = lattice_points(25, 2);
  for (const int degree : {1, 2, 4}) {
    const Target target = polynomial(degree);
    const Matrix exact = tabulate(queries.rows(), 2, [&](Index i, Index axis) {
      const Matrix query(queries.view().slice(i, 1));
      return (target(shifted(query, axis, 1e-5).flat()) -
              target(shifted(query, axis, -1e-5).flat())) /
             2e-5;
    });
    const Extras extras{.gradients = true};
    EXPECT_LT(largest_gap(on_world(points, target, queries, with(degree), extras).gradients, exact),
              1e-7);
    EXPECT_LT(largest_gap(on_world(points, curved, queries, with(degree), extras).gradients,
                          predict_on(MPI_COMM_SELF, points, evaluate(curved, points), queries,
                                     with(degree), extras)
                              .gradients),
              1e-10);
  }
}

TEST(Weights, GiveTheValuesAtEveryDegree) {
  Random random(8);
  const Communicator world(MPI_COMM_WORLD);
  for (int degree = 1; degree <= 5; ++degree) {
    Matrix points = uniform_points(random, 300, 2);
    points = stacked(points, points.view().slice(0, 20));
    const Matrix values = uniform_points(random, points.rows(), 2);
    const Matrix queries = uniform_points(random, 120, 2, -0.1, 1.1);
    const Prediction found = predict_on(MPI_COMM_WORLD, points, values, queries,
                                        with(degree, Outside::extrapolate), {.weights = true});
    const SampleWeights& weights = found.weights.at(0);
    const MatrixView own = own_rows(world, found.values);
    const Matrix product = tabulate(own.rows(), 2, [&](Index i, Index j) {
      double sum = 0;
      for (Index k = weights.indptr[i]; k < weights.indptr[i + 1]; ++k)
        sum += weights.data[k] * values(weights.indices[k], j);
      return sum;
    });
    EXPECT_LT(largest_gap(product, own), 1e-9) << degree;
  }
}

TEST(LeaveOneOut, EqualsRebuildingWithoutTheSampleAndItsRepeats) {
  Random random(9);
  const Communicator world(MPI_COMM_WORLD);
  for (const int degree : {1, 2, 4}) {
    for (const Index d : {1, 2, 3}) {
      const ModelOptions options = with(degree, d == 2 ? Outside::extrapolate : Outside::project);
      Matrix points = uniform_points(random, 90, d);
      points = stacked(points, points.view().slice(0, 5));
      const Matrix values = uniform_points(random, points.rows(), 1);
      // The last few queries are not samples, so nothing is left out for them.
      const Matrix queries =
          stacked(Matrix(points.view().slice(0, 24)), uniform_points(random, 4, d));
      Model model(MPI_COMM_WORLD,
                  {Matrix(own_rows(world, points)), Matrix(own_rows(world, values))}, options);
      const MatrixView own = own_rows(world, queries);
      const Matrix rebuilt = tabulate(own.rows(), 1, [&](Index i, Index) {
        std::vector<Index> kept;
        for (Index k = 0; k < points.rows(); ++k) {
          if (!std::ranges::equal(points.row(k), own.row(i))) kept.push_back(k);
        }
        return predict_on(MPI_COMM_SELF, select_rows(points, kept), select_rows(values, kept),
                          own.slice(i, 1), options)
            .values(0, 0);
      });
      EXPECT_LT(largest_gap(model.leave_one_out(own).values, rebuilt), 1e-8)
          << degree << " in " << d;
    }
  }
}

TEST(LeaveOneOut, ExtrapolatesWithoutTheSampleFromSharedAndFarFits) {
  Random random(10);
  const Communicator world(MPI_COMM_WORLD);
  ModelOptions options = with(1, Outside::extrapolate);
  options.copy_limit = 0;
  const Matrix lines = tabulate(600, 2, [&](Index i, Index j) {
    return j == 0 ? static_cast<double>(i % 3) : uniform(random);
  });
  for (const Matrix& points : {uniform_points(random, 130, 34), lines}) {
    const MatrixView own = own_rows(world, points);
    Model model(MPI_COMM_WORLD, {Matrix(own), evaluate(affine, own)}, options);
    const Prediction found = model.leave_one_out(own, {.weights = true});
    EXPECT_LT(largest_error(found, affine, own), 1e-9);
    const SampleWeights& weights = found.weights.at(0);
    const Index first = world.sum_before(own.rows());
    for (Index i = 0; i < own.rows(); ++i) {
      for (Index k = weights.indptr[i]; k < weights.indptr[i + 1]; ++k)
        EXPECT_NE(weights.indices[k], first + i);
    }
  }
}

}  // namespace
}  // namespace barynet::testing
