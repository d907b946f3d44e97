#include <set>

#include "placement/channel_choice.hpp"
#include "support/model_runs.hpp"

namespace barynet::testing {
namespace {

ModelOptions with_channels(Index count) {
  ModelOptions options = unscaled();
  options.channels = count;
  return options;
}

Matrix chosen_on(MPI_Comm handle, MatrixView points, Index count) {
  const Communicator ranks(handle);
  return choose_channels(ranks, own_rows(ranks, points), std::vector<double>(points.columns(), 1),
                         count);
}

std::set<std::vector<double>> distinct_rows(MatrixView points) {
  std::set<std::vector<double>> rows;
  for (Index i = 0; i < points.rows(); ++i)
    rows.emplace(points.row(i).begin(), points.row(i).end());
  return rows;
}

std::vector<Matrix> awkward_point_sets(Random& random) {
  const Matrix few = uniform_points(random, 150, 2);
  return {uniform_points(random, 3000, 1),
          uniform_points(random, 5000, 2),
          uniform_points(random, 3000, 3),
          uniform_points(random, 1500, 4),
          uniform_points(random, 600, 12),
          lattice_points(65, 2),
          lattice_points(11, 3),
          sphere_points(random, 1000, 2),
          rotated(random,
                  tabulate(2000, 3, [&](Index, Index j) { return j < 2 ? uniform(random) : 0; })),
          tabulate(2000, 3, [&](Index, Index j) { return j == 1 ? 7 : normal(random); }),
          tabulate(3000, 2, [&](Index i, Index j) { return few(i % 150, j); }),
          stacked(uniform_points(random, 3000, 2, 0, 1e-6), uniform_points(random, 20, 2)),
          Matrix(200, 2, 1.5)};
}

TEST(ChannelChoice, IsOfDistinctSamplesAndIgnoresRanksAndRowOrder) {
  Random random(1);
  for (const Matrix& points : awkward_point_sets(random)) {
    const auto samples = distinct_rows(points);
    const Matrix shuffled = select_rows(points, shuffled_rows(random, points.rows()));
    for (const Index count : {1, 2, 7, 120}) {
      SCOPED_TRACE(::testing::Message()
                   << points.rows() << "×" << points.columns() << ", " << count);
      const Matrix chosen = chosen_on(MPI_COMM_WORLD, points, count);
      EXPECT_EQ(chosen.rows(), std::min(count, size_of(samples)));
      EXPECT_EQ(size_of(distinct_rows(chosen)), chosen.rows());
      EXPECT_TRUE(std::ranges::includes(samples, distinct_rows(chosen)));
      EXPECT_TRUE(
          std::ranges::equal(chosen.flat(), chosen_on(MPI_COMM_SELF, shuffled, count).flat()));
    }
  }
}

TEST(ChannelChoice, CoversTheSamplesAndTheirHull) {
  Random random(2);
  for (const auto& [d, count] : {std::pair{1, 2}, {1, 50}, {2, 150}, {3, 900}}) {
    const Matrix points = uniform_points(random, 8000, d);
    const Matrix chosen = chosen_on(MPI_COMM_WORLD, points, count);
    const Prediction inside =
        predict_on(MPI_COMM_WORLD, chosen, evaluate(affine, chosen), points, unscaled());
    EXPECT_EQ(count_status(inside, Status::outside), 0) << d;
    double widest = 0;
    for (Index i = 0; i < points.rows(); ++i) {
      double nearest = infinity;
      for (Index k = 0; k < chosen.rows(); ++k)
        nearest =
            std::min(nearest, squared_distance(points.row(i).data(), chosen.row(k).data(), d));
      widest = std::max(widest, nearest);
    }
    EXPECT_LT(std::sqrt(widest), 1.25 * std::pow(count, -1.0 / d)) << d;
  }
}

TEST(FewerChannels, FitIgnoresRanksAndRowOrder) {
  Random random(3);
  for (const Matrix& points : awkward_point_sets(random)) {
    SCOPED_TRACE(::testing::Message() << points.rows() << "×" << points.columns());
    const Matrix values = tabulate(points.rows(), 2, [&](Index i, Index j) {
      return j == 1 && i % 7 == 0 ? missing : curved(points.row(i)) + normal(random) / 10;
    });
    const Prediction found =
        predict_checked(points, values, mixtures(random, points, 200, 3), with_channels(60));
    EXPECT_TRUE(
        std::ranges::all_of(found.values.flat(), [](double x) { return std::isfinite(x); }));
    EXPECT_TRUE(std::ranges::all_of(found.bound, [](double x) { return std::isnan(x); }));
  }
}

TEST(FewerChannels, ReproduceAffineTargetsOfAnySize) {
  Random random(4);
  const Matrix points = uniform_points(random, 3000, 2);
  const Matrix queries = mixtures(random, points, 300, 3);
  for (const double size : {0.0, -1.0, 1e-200, 1e200}) {
    const Target target = [&](auto x) { return size * affine(x); };
    const Prediction found =
        predict_on(MPI_COMM_WORLD, points, evaluate(target, points), queries, with_channels(100));
    EXPECT_LE(largest_error(found, target, queries), 1e-11 * std::abs(size));
  }
}

TEST(FewerChannels, UntouchedChannelsFollowTheirNeighbours) {
  Random random(5);
  const Communicator world(MPI_COMM_WORLD);
  // Nothing lies within two cells of the lattice's middle.
  Matrix points(0, 2);
  while (points.rows() < 4000) {
    const std::array x{uniform(random), uniform(random)};
    if (std::max(std::abs(x[0] - 0.5), std::abs(x[1] - 0.5)) > 0.25) points.append(x);
  }
  const Matrix own(own_rows(world, points));
  Model model(MPI_COMM_WORLD,
              {own, evaluate(affine, own), {}, Matrix(own_rows(world, lattice_points(9, 2)))},
              unscaled());
  const Matrix queries = lattice_points(17, 2);
  EXPECT_LT(largest_error(model.predict(queries), affine, queries), 1e-10);
}

TEST(FewerChannels, FarMoreChannelsThanExamplesStayInRange) {
  Random random(6);
  const Communicator world(MPI_COMM_WORLD);
  const Matrix points = uniform_points(random, 12, 2);
  const Matrix own(own_rows(world, points));
  Model model(MPI_COMM_WORLD,
              {own, evaluate(curved, own), {}, Matrix(own_rows(world, lattice_points(40, 2)))},
              unscaled());
  EXPECT_LT(largest_error(model.predict(points), curved, points), 1e-10);
  const Matrix everywhere = model.predict(lattice_points(40, 2)).values;
  for (const double value : everywhere.flat()) EXPECT_LT(std::abs(value), 2);
}

TEST(SampleWeights, ActLikeRepeatedRows) {
  Random random(7);
  const Communicator world(MPI_COMM_WORLD);
  const Matrix places = uniform_points(random, 300, 2);
  const Matrix points = stacked(places, places);
  const Matrix values = uniform_points(random, 600, 1);
  const Matrix weights = tabulate(600, 1, [&](Index, Index) { return pick(random, 4); });
  std::vector<Index> repeated;
  for (Index i = 0; i < 600; ++i) repeated.insert(repeated.end(), std::lround(weights(i, 0)), i);
  const Matrix queries = uniform_points(random, 100, 2);
  for (const Matrix& channels : {Matrix(), lattice_points(5, 2)}) {
    const auto own = [&](MatrixView all) { return Matrix(own_rows(world, all)); };
    Model weighted(MPI_COMM_WORLD, {own(points), own(values), own(weights), own(channels)},
                   unscaled());
    Model plain(
        MPI_COMM_WORLD,
        {own(select_rows(points, repeated)), own(select_rows(values, repeated)), {}, own(channels)},
        unscaled());
    const Matrix expected = plain.predict(queries).values;
    const Matrix found = weighted.predict(queries).values;
    for (Index i = 0; i < queries.rows(); ++i) EXPECT_NEAR(found(i, 0), expected(i, 0), 1e-12);
  }
}

}  // namespace
}  // namespace barynet::testing
