#include <numbers>

#include "support/families.hpp"
#include "support/model_runs.hpp"

namespace barynet::testing {
namespace {

/// Every right answer reproduces an affine target; a curved one shows a change of triangulation.
void expect_interpolates(MatrixView points, MatrixView inside, double tolerance = 1e-11,
                         const ModelOptions& options = {.basis = Basis::delaunay}) {
  const Matrix both = tabulate(points.rows(), 2, [&](Index i, Index j) {
    return j == 0 ? affine(points.row(i)) : curved(points.row(i));
  });
  const Prediction result = predict_checked(points, both, inside, options);
  EXPECT_EQ(count_status(result, Status::inside), inside.rows());
  EXPECT_LE(largest_error(result, affine, inside), tolerance);
}

void expect_exact_at_samples(MatrixView points) {
  Random random(7);
  const Matrix noise = uniform_points(random, points.rows(), 1, -1, 1);
  for (const Basis basis : {Basis::delaunay, Basis::automatic}) {
    const Prediction result = predict_on(MPI_COMM_WORLD, points, noise, points, {.basis = basis});
    EXPECT_TRUE(std::ranges::equal(result.values.flat(), noise.flat()));
    EXPECT_EQ(count_status(result, Status::inside), points.rows());
  }
}

TEST(HardGeometry, LatticesWithQueriesOnNodesEdgesFacesAndCentres) {
  Random random(1);
  for (const auto& [d, side] : {std::pair{2, 31}, {3, 10}, {4, 6}, {5, 4}, {6, 4}}) {
    const Matrix nodes = lattice_points(side, d);
    const Matrix halves = tabulate(600, d, [&, side = side](Index, Index) {
      return static_cast<double>(pick(random, 2 * side - 1)) / (2 * side - 2);
    });
    expect_interpolates(nodes, stacked(uniform_points(random, 300, d), halves));
    expect_interpolates(nodes, halves, 1e-11, {.basis = Basis::grid});
    expect_exact_at_samples(nodes);
  }
}

TEST(HardGeometry, ALatticesSurfaceIsContinuous) {
  Random random(2);
  for (const Index d : {2, 3, 4}) {
    const Matrix nodes = lattice_points(5, d);
    const Matrix noise = uniform_points(random, nodes.rows(), 1);
    // Pairs that straddle a face of a cell, where two triangulations would disagree.
    Matrix pairs = uniform_points(random, 600, d);
    for (Index i = 0; i < pairs.rows(); i += 2) {
      std::ranges::copy(pairs.row(i), pairs.row(i + 1).begin());
      pairs(i, i / 2 % d) = 0.5 - 1e-9;
      pairs(i + 1, i / 2 % d) = 0.5 + 1e-9;
    }
    const Matrix values = predict_checked(nodes, noise, pairs, unscaled()).values;
    for (Index i = 0; i < pairs.rows(); i += 2) EXPECT_NEAR(values(i, 0), values(i + 1, 0), 1e-7);
  }
}

TEST(HardGeometry, EveryFamilyIsTheSameOnAnyRanksAndRowOrder) {
  Random random(3);
  for (const std::string_view family : family_names) {
    for (const Index d : {1, 2, 3, 8}) {
      SCOPED_TRACE(::testing::Message() << family << " in " << d << "-D");
      const Matrix points = draw_samples(random, family, d == 8 ? 200 : 600, d);
      ModelOptions options = unscaled();
      options.copy_limit = 0;
      // At map coordinates themselves, the tolerance would be under one rounding of a value.
      const Matrix local =
          tabulate(points.rows(), d, [&](Index i, Index j) { return points(i, j) - points(0, j); });
      predict_checked(points, evaluate(curved, local),
                      draw_queries(random, points, d == 8 ? 32 : 200), options);
    }
  }
}

TEST(HardGeometry, CirclesAndSpheres) {
  Random random(4);
  const Matrix circle = tabulate(720, 2, [](Index i, Index j) {
    return std::cos(std::numbers::pi *
                    (static_cast<double>(i) / 360 + 0.5 * static_cast<double>(j)));
  });
  expect_interpolates(circle, stacked(uniform_points(random, 300, 2, -0.7, 0.7), Matrix(1, 2, 0)));
  for (const Index d : {3, 4}) {
    expect_interpolates(sphere_points(random, 500, d), uniform_points(random, 200, d, -0.3, 0.3));
  }
}

TEST(HardGeometry, NearFacesOverAPipesOpenEndDoNotDependOnOtherQueries) {
  Random random(7);
  for (const Index around : {64, 500}) {
    const Matrix pipe = tabulate(6 * around, 3, [&](Index i, Index j) {
      const double angle =
          2 * std::numbers::pi * static_cast<double>(i % around) / static_cast<double>(around);
      return j == 0   ? std::cos(angle)
             : j == 1 ? std::sin(angle)
                      : std::floor(static_cast<double>(i) / static_cast<double>(around)) / 5;
    });
    const Matrix queries = tabulate(400, 3, [&](Index, Index j) {
      return j < 2 ? uniform(random, -0.3, 0.3) : uniform(random, 1.1, 1.5);
    });
    const Matrix values = evaluate(curved, pipe);
    ModelOptions options = unscaled();
    options.copy_limit = 0;
    const Matrix all = predict_checked(pipe, values, queries, options).values;
    const Matrix few =
        predict_on(MPI_COMM_SELF, pipe, values, queries.view().slice(0, 7), options).values;
    for (Index i = 0; i < few.rows(); ++i) EXPECT_NEAR(few(i, 0), all(i, 0), 1e-11) << around;
  }
}

TEST(HardGeometry, QueriesOneRoundingOffTheHullAreInside) {
  Random random(5);
  for (const Index d : {1, 2, 3}) {
    const Matrix cube = stacked(lattice_points(2, d), uniform_points(random, 200, d));
    const Matrix border = tabulate(200, d, [&](Index i, Index j) {
      if (j != i % d && pick(random, 2) == 0) return uniform(random);
      return pick(random, 2) == 0 ? std::nextafter(1.0, 2) : -1e-16;
    });
    expect_interpolates(cube, border);
    Random same_turn(6);
    const Matrix turned = rotated(same_turn, stacked(cube, border));
    expect_interpolates(turned.view().slice(0, cube.rows()), turned.view().slice(cube.rows(), 200));
  }
}

TEST(HardGeometry, MapCoordinatesMatchLocalOnes) {
  Random random(6);
  const auto on_map = [](MatrixView local) {
    return tabulate(local.rows(), 2,
                    [&](Index i, Index j) { return (j == 0 ? 5e5 : 5.4e6) + 0.3 * local(i, j); });
  };
  for (const Matrix& local :
       {lattice_points(31, 2), stacked(lattice_points(2, 2), uniform_points(random, 900, 2))}) {
    const Matrix queries = uniform_points(random, 500, 2, 0.05, 0.95);
    const Matrix values = evaluate(curved, local);
    const Matrix near = predict_on(MPI_COMM_WORLD, local, values, queries, unscaled()).values;
    const Matrix far = predict_checked(on_map(local), values, on_map(queries), unscaled()).values;
    for (Index i = 0; i < queries.rows(); ++i) EXPECT_NEAR(far(i, 0), near(i, 0), 1e-7);
  }
}

TEST(HardGeometry, TinyClustersGradedDensityAndSurveyLines) {
  Random random(7);
  for (const Index d : {2, 3}) {
    const Matrix centres = uniform_points(random, 8, d);
    const Matrix clusters = tabulate(
        1600, d, [&](Index i, Index j) { return centres(i % 8, j) + 1e-9 * uniform(random); });
    const Matrix graded =
        tabulate(1600, d, [&](Index i, Index) { return uniform(random) * std::pow(0.1, i % 4); });
    const Matrix lines = tabulate(
        1600, d, [&](Index i, Index j) { return j == 0 ? uniform(random) : centres(i % 8, j); });
    for (const Matrix* points : {&clusters, &graded, &lines}) {
      expect_exact_at_samples(*points);
      expect_interpolates(*points, mixtures(random, *points, 400, d + 1));
    }
  }
}

TEST(HardGeometry, InputsOfVeryDifferentUnitsAreAsAccurateAsLikeOnes) {
  Random random(8);
  const auto stretched = [](MatrixView unit) {
    return tabulate(unit.rows(), 2,
                    [&](Index i, Index j) { return unit(i, j) * (j == 0 ? 1e-9 : 1e9); });
  };
  const Matrix points = uniform_points(random, 2000, 2);
  const Matrix queries = uniform_points(random, 500, 2, 0.1, 0.9);
  const Matrix values = evaluate(curved, points);
  const double like =
      largest_error(predict_on(MPI_COMM_WORLD, points, values, queries), curved, queries);
  EXPECT_LE(largest_error(predict_checked(stretched(points), values, stretched(queries)), curved,
                          queries),
            1.1 * like);

  // Left unscaled, the simplices are needles, but still hold their queries.
  const MatrixView few = points.view().slice(0, 200);
  const Matrix inside = mixtures(random, few, 20, 3);
  const Prediction left = predict_on(MPI_COMM_WORLD, stretched(few), evaluate(affine, few),
                                     stretched(inside), unscaled());
  EXPECT_LE(largest_error(left, affine, inside), 1e-9);
}

TEST(HardGeometry, RepeatedPointsTakeTheirMean) {
  Random random(9);
  const Matrix places = uniform_points(random, 100, 2);
  const Matrix points = stacked(stacked(places, places), places);
  const Matrix values = tabulate(300, 1, [&](Index i, Index) {
    const Index copy = i / 100;
    return affine(points.row(i)) + static_cast<double>(copy - 1);
  });
  EXPECT_LE(largest_error(predict_checked(points, values, places), affine, places), 1e-14);

  struct Log : Reporter {
    std::string text;
    void note(std::string_view message) override { text += message; }
  } log;
  const Communicator world(MPI_COMM_WORLD);
  const Model model(MPI_COMM_WORLD,
                    {Matrix(own_rows(world, points)), Matrix(own_rows(world, values))}, {}, log);
  EXPECT_NE(log.text.find("200 repeated"), std::string::npos) << log.text;
}

TEST(HardGeometry, PointsOneRoundingApartStayInRange) {
  Random random(10);
  for (const Index d : {1, 2, 3}) {
    const Matrix points = draw_samples(random, "near repeats", 300, d);
    const Matrix values = predict_on(MPI_COMM_WORLD, points, uniform_points(random, 300, 1),
                                     draw_queries(random, points, 400))
                              .values;
    for (const double value : values.flat()) EXPECT_TRUE(value >= 0 && value <= 1) << value;
  }
}

TEST(HardGeometry, SamplesThatSpanFewerDimensions) {
  Random random(11);
  for (const auto& [d, spanned] : {std::pair{2, 1}, {3, 1}, {3, 2}, {5, 3}, {40, 2}}) {
    const Matrix level = tabulate(300, d, [&, spanned = spanned](Index, Index j) {
      return j < spanned ? uniform(random) : 7;
    });
    for (const Matrix& points : {level, rotated(random, level)}) {
      SCOPED_TRACE(::testing::Message() << spanned << " of " << d);
      Matrix queries = mixtures(random, points, 100, 3);
      expect_interpolates(points, queries, 1e-11, unscaled());
      for (Index i = 0; i < queries.rows(); ++i) queries(i, d - 1) += 0.01;
      EXPECT_EQ(count_status(predict_checked(points, evaluate(curved, points), queries, unscaled()),
                             Status::outside),
                100);
    }
  }
  for (const Index count : {1, 2, 4}) {
    const Matrix few = uniform_points(random, count, 5);
    expect_interpolates(few, mixtures(random, few, 20, 3));
    const Prediction off =
        predict_checked(few, evaluate(affine, few), uniform_points(random, 5, 5));
    EXPECT_EQ(count_status(off, Status::outside), 5);
  }
}

TEST(HardGeometry, ATransectWithRoundedCoordinatesIsALine) {
  const auto transect = [](Index count) {
    return tabulate(count, 2, [&](Index i, Index j) {
      const double along = 1000 * static_cast<double>(i) / static_cast<double>(count - 1);
      return std::round(100 *
                        (j == 0 ? 5e5 + std::cos(0.7) * along : 5.4e6 + std::sin(0.7) * along)) /
             100;
    });
  };
  const Target wave = [](auto x) { return std::sin(std::hypot(x[0] - 5e5, x[1] - 5.4e6) / 50); };
  const Matrix points = transect(201);
  const Matrix queries = transect(777);
  const Prediction result = predict_checked(points, evaluate(wave, points), queries);
  EXPECT_LT(largest_error(result, wave, queries), 0.0013);  // h²/8 times the second derivative
  EXPECT_EQ(count_status(result, Status::inside), queries.rows());
}

TEST(HardGeometry, OneFarSampleLeavesTheOthersAlone) {
  Random random(16);
  const Matrix near = uniform_points(random, 1000, 2);
  const Matrix queries = uniform_points(random, 100, 2, 0.2, 0.8);
  const Matrix values = evaluate(curved, near);
  const Matrix alone = predict_on(MPI_COMM_WORLD, near, values, queries).values;
  for (const auto& far : {std::array{1e9, 0.5}, {1e15, 1e15}, {1e20, 1e20}}) {
    const Matrix with = predict_on(MPI_COMM_WORLD, stacked(near, {far, 2}),
                                   stacked(values, Matrix(1, 1, 0)), queries)
                            .values;
    for (Index i = 0; i < queries.rows(); ++i)
      ASSERT_NEAR(with(i, 0), alone(i, 0), 1e-12) << far[0];
  }
}

TEST(HardGeometry, OutsideQueriesTakeTheNearestHullPointsValue) {
  Random random(12);
  for (const Index d : {1, 2, 3, 4}) {
    for (const Matrix& cube :
         {lattice_points(6, d), stacked(lattice_points(2, d), uniform_points(random, 500, d))}) {
      const Matrix queries = tabulate(400, d, [&](Index i, Index j) {
        if (j == i % d)
          return (i % 2 == 0 ? 1 : -1) * (i % 3 == 0 ? 1e6 : uniform(random, 1.01, 2));
        return uniform(random, -0.5, 1.5);
      });
      const Matrix nearest =
          tabulate(400, d, [&](Index i, Index j) { return std::clamp(queries(i, j), 0.0, 1.0); });
      const Matrix values = evaluate(curved, cube);
      ModelOptions project = unscaled();
      project.outside = Outside::project;
      const Prediction outside = predict_checked(cube, values, queries, project);
      const Prediction on_hull = predict_on(MPI_COMM_WORLD, cube, values, nearest, unscaled());
      EXPECT_EQ(count_status(outside, Status::outside), 400);
      for (Index i = 0; i < 400; ++i) {
        EXPECT_NEAR(outside.values(i, 0), on_hull.values(i, 0), 1e-12);
        EXPECT_TRUE(std::isnan(outside.bound[i]));
      }
    }
  }
}

TEST(HardGeometry, HollowsFarFromAnyRanksSamples) {
  Random random(13);
  Matrix ring = sphere_points(random, 3000, 2);
  for (Index i = 0; i < ring.rows(); ++i) {
    const double radius = uniform(random, 0.9, 1);
    for (double& x : ring.row(i)) x *= radius;
  }
  expect_interpolates(ring, uniform_points(random, 500, 2, -0.6, 0.6));
  const Matrix corner =
      tabulate(3000, 2, [&](Index i, Index j) { return uniform(random) * (i % 2 == j ? 0.1 : 1); });
  expect_interpolates(corner, uniform_points(random, 500, 2, 0.15, 0.45));
}

TEST(HardGeometry, FewSamplesFewQueriesAndQueriesInOneCorner) {
  Random random(14);
  const Matrix triangle = tabulate(3, 2, [](Index i, Index j) { return i == j ? 1.0 : 0.0; });
  expect_interpolates(triangle, Matrix(1, 2, 0.25));
  const Matrix points = stacked(lattice_points(2, 2), uniform_points(random, 2000, 2));
  expect_interpolates(points, uniform_points(random, 2000, 2, 0, 0.01));
  expect_interpolates(points, Matrix(500, 2, 0.3));
  expect_interpolates(points, Matrix(0, 2));
}

TEST(HardGeometry, HighDimensionsCopiedOrSplit) {
  Random random(15);
  for (const auto& [d, count] : {std::pair{8, 1000}, {32, 400}, {1000, 40}}) {
    const Matrix points = uniform_points(random, count, d);
    const Matrix inside = mixtures(random, points, 12, d + 1);
    const Matrix outside = uniform_points(random, 12, d, -0.2, 1.2);
    for (const Index copy_limit : {Index{0}, Index{1} << 30}) {
      ModelOptions options;
      options.copy_limit = copy_limit;
      expect_interpolates(points, inside, 1e-10, options);
      predict_checked(points, evaluate(curved, points), outside, options);
    }
  }
}

}  // namespace
}  // namespace barynet::testing
