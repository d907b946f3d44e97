#include "support/families.hpp"
#include "support/model_runs.hpp"

namespace barynet::testing {
namespace {

// Many queries share each simplex, and each corner and edge of the hull. One at a time, none is
// answered by another.
TEST(HardGeometry, CrowdsOfQueriesMatchSingleOnes) {
  Random random(21);
  for (const std::string_view family : family_names) {
    for (const Index d : {2, 3}) {
      SCOPED_TRACE(::testing::Message() << family << " in " << d << "-D");
      const Matrix points = draw_samples(random, family, 60, d);
      const Matrix values = uniform_points(random, points.rows(), 1);
      const Box box = Box::around(points);
      const Matrix places =
          stacked(stacked(uniform_points(random, 3000, d, -1, 2), uniform_points(random, 6000, d)),
                  lattice_points(d == 2 ? 57 : 13, d));
      const Matrix queries = tabulate(places.rows(), d, [&](Index i, Index j) {
        return std::lerp(box.lower[j], box.upper[j], places(i, j));
      });
      ModelOptions options = unscaled();
      options.copy_limit = 0;
      const Prediction crowd = predict_on(MPI_COMM_WORLD, points, values, queries, options);
      Model model(MPI_COMM_SELF, points, values, options);
      for (Index i = 0; i < queries.rows(); i += 7) {
        const Prediction single = model.predict(queries.view().slice(i, 1));
        ASSERT_NEAR(crowd.values(i, 0), single.values(0, 0), 1e-10) << "query " << i;
        ASSERT_EQ(crowd.status[i], single.status[0]) << "query " << i;
      }
    }
  }
}

// These two need no face for a query outside the hull, and so take the first that shows it to be.
TEST(HardGeometry, NanAndDegreeZeroFindTheSameHull) {
  Random random(23);
  for (const std::string_view family : family_names) {
    for (const Index d : {2, 3, 5}) {
      SCOPED_TRACE(::testing::Message() << family << " in " << d << "-D");
      const Matrix points = draw_samples(random, family, 80, d);
      const Matrix values = uniform_points(random, points.rows(), 1);
      const Box box = Box::around(points);
      const Matrix queries = tabulate(600, d, [&](Index /*i*/, Index j) {
        return std::lerp(box.lower[j], box.upper[j], 1.4 * uniform(random) - 0.2);
      });
      ModelOptions options = unscaled();
      options.copy_limit = 0;
      const auto predict = [&](Outside rule, int degree) {
        options.outside = rule;
        options.degree = degree;
        return predict_on(MPI_COMM_WORLD, points, values, queries, options);
      };
      const Prediction projected = predict(Outside::project, 1), refused = predict(Outside::nan, 1);
      ASSERT_EQ(refused.status, projected.status);
      ASSERT_EQ(predict(Outside::near, 0).status, projected.status);
      for (Index i = 0; i < queries.rows(); ++i) {
        if (projected.status[i] == Status::inside) {
          ASSERT_NEAR(refused.values(i, 0), projected.values(i, 0), 1e-10) << "query " << i;
        } else {
          ASSERT_TRUE(std::isnan(refused.values(i, 0))) << "query " << i;
        }
      }
    }
  }
}

TEST(HardGeometry, AWrongForecastChangesNoAnswer) {
  Random random(22);
  const Communicator world(MPI_COMM_WORLD);
  for (const Index d : {2, 3}) {
    const Matrix points = uniform_points(random, 4000, d);
    const Matrix values = evaluate(curved, points);
    const Matrix expected = uniform_points(random, 300, d, 0.1, 0.3);
    const Matrix queries = stacked(expected, uniform_points(random, 1000, d, -0.1, 1.1));
    ModelOptions options = unscaled();
    options.degree = 2;
    Model split(MPI_COMM_WORLD, {Matrix(own_rows(world, points)), Matrix(own_rows(world, values))},
                options, Reporter::silent(), own_rows(world, expected), 20'000);
    Model whole(MPI_COMM_SELF, points, values, options);
    const Prediction found = split.predict(own_rows(world, queries), {.interval = true});
    const Prediction wanted = whole.predict(own_rows(world, queries), {.interval = true});
    for (Index i = 0; i < found.values.rows(); ++i) {
      EXPECT_NEAR(found.values(i, 0), wanted.values(i, 0), 1e-9);
      EXPECT_NEAR(found.interval(i, 0), wanted.interval(i, 0), 1e-9);
    }
  }
}

}  // namespace
}  // namespace barynet::testing
