#include <gmock/gmock.h>

#include "barynet/network/model.hpp"
#include "barynet/study/suggestion.hpp"
#include "barynet/study/tuning.hpp"
#include "support/point_sets.hpp"

// This program starts neither MPI nor PETSc, and runs in builds with and without them.
namespace barynet::testing {
namespace {

double plane(std::span<const double> x) { return 1 + 2 * x[0] - 3 * x[1]; }

class Serial : public ::testing::Test {
 protected:
  void SetUp() override {
    for (Index i = 0; i < points.rows(); ++i) values(i, 0) = plane(points.row(i));
  }
  void TearDown() override {
#ifdef BARYNET_WITH_MPI
    int started = 0;
    MPI_Initialized(&started);
    EXPECT_EQ(started, 0);
#endif
  }

  void expect_plane(const Model& model) {
    const Matrix queries = uniform_points(random, 50, 2, 0.3, 0.7);
    const Prediction result = model.predict(queries, {.interval = true});
    for (Index i = 0; i < queries.rows(); ++i) {
      EXPECT_NEAR(result.values(i, 0), plane(queries.row(i)), 1e-10);
    }
  }

  Random random{1};
  Matrix points = uniform_points(random, 400, 2);
  Matrix values{400, 1};
};

TEST_F(Serial, EveryDegreeReproducesAPlane) {
  for (int degree = 1; degree <= 5; ++degree) {
    ModelOptions options;
    options.degree = degree;
    expect_plane(Model(points, values, options));
  }
}

TEST_F(Serial, TunesAndSuggestsOnNoisySamples) {
  const Matrix noise = uniform_points(random, points.rows(), 1);
  for (Index i = 0; i < points.rows(); ++i) values(i, 0) += noise(i, 0);
  const Tuning tuning = tune({}, {points, values});
  EXPECT_EQ(tuning.options.channels, 0);
  EXPECT_LT(tuning.after[0].rmse, 0.6);  // The noise alone makes about 0.35.
  EXPECT_EQ(suggest({}, {points, values}, {.count = 3}).rows(), 3);
}

TEST_F(Serial, FewerChannelsAreRefusedWithTheCause) {
  ModelOptions options;
  options.channels = 20;
  EXPECT_THAT([&] { Model(points, values, options); },
              ::testing::ThrowsMessage<Error>(::testing::HasSubstr("PETSc")));
}

}  // namespace
}  // namespace barynet::testing
