// The network as the paper writes it, one layer at a time.

#include "barynet/fit/separable_training.hpp"
#include "barynet/network/channels.hpp"
#include "support/model_runs.hpp"

namespace barynet::testing {
namespace {

double positive(std::span<const double> x) { return 3 + curved(x); }

/// Definition 3 with `rectified`, Definition 10 without.
double run_channel(double input, double coefficient, Index layers, Index stop, bool rectified) {
  for (Index layer = 0; layer < stop; ++layer) {
    input *= 1 + coefficient / static_cast<double>(layers);
    if (rectified) input = std::max(input, 0.0);
  }
  return input;
}

/// Returns the lowest weight of the input layer.
double expect_layer_by_layer(Basis basis, Index d, bool rectified) {
  Random random(d);
  const Matrix points = uniform_points(random, 60, d);
  const Matrix values = evaluate(positive, points);
  const Matrix queries = mixtures(random, points, 30, d + 1);
  ModelOptions options = unscaled();
  options.basis = basis;
  const SampleWeights input =
      predict_on(MPI_COMM_SELF, points, values, queries, options, {.weights = true}).weights[0];
  options.layers = 40;
  for (const Coefficients mode : {Coefficients::trained, Coefficients::asymptotic}) {
    for (const Index stop : {40, 10}) {
      options.coefficients = mode;
      options.time = static_cast<double>(stop) / 40;
      const Prediction got = predict_on(MPI_COMM_WORLD, points, values, queries, options);
      for (Index i = 0; i < queries.rows(); ++i) {
        double output = 0;
        for (Index k = input.indptr[i]; k < input.indptr[i + 1]; ++k) {
          const double target = values(input.indices[k], 0);
          const double a =
              mode == Coefficients::trained ? coefficient_of(target, 40) : std::log(target);
          output += run_channel(input.data[k], a, 40, stop, rectified);
        }
        EXPECT_NEAR(got.values(i, 0), output, 1e-10);
      }
    }
  }
  return std::ranges::min(input.data);
}

TEST(Layers, RectifiedChannelsGiveTheDelaunayOutput) {
  for (const Index d : {1, 3}) EXPECT_GE(expect_layer_by_layer(Basis::delaunay, d, true), 0);
}

TEST(Layers, LinearChannelsCarrySignedWeights) {
  for (const Basis basis : {Basis::nearest, Basis::patch, Basis::cover}) {
    for (const Index d : {1, 3}) EXPECT_LT(expect_layer_by_layer(basis, d, false), 0);
  }
}

TEST(Layers, OnALineTheInputsAreHatFunctions) {
  const Matrix points(Buffer<double>{1, 2, 2.5, 6}, 1);
  const Matrix units = tabulate(4, 4, [](Index i, Index j) { return i == j ? 1 : 0; });
  const Matrix queries(Buffer<double>{1.25, 2.5, 3.2}, 1);
  const Matrix hats(Buffer<double>{0.75, 0.25, 0, 0, 0, 0, 1, 0, 0, 0, 0.8, 0.2}, 4);
  const Prediction got = predict_on(MPI_COMM_WORLD, points, units, queries);
  for (Index k = 0; k < 12; ++k) EXPECT_NEAR(got.values.flat()[k], hats.flat()[k], 1e-14);
}

TEST(Layers, TrainedCoefficientsTendToTheLogarithm) {
  std::vector<double> gain{27};
  train_gains(Communicator(MPI_COMM_SELF), gain, Start::zero);
  const double logarithm = std::log(27);
  for (const Index layers : {1000, 100000}) {
    const double excess = coefficient_of(gain[0], layers) - logarithm;
    EXPECT_NEAR(excess * static_cast<double>(layers), logarithm * logarithm / 2, 0.01);
  }
}

TEST(Layers, HalfwayIsTheSquareRoot) {
  Random random(1);
  const Matrix points = uniform_points(random, 50, 2);
  const Matrix values = evaluate(positive, points);
  ModelOptions options = unscaled();
  options.time = 0.5;
  for (const Coefficients mode : {Coefficients::trained, Coefficients::asymptotic}) {
    for (const Index layers : {100, 10000}) {
      options.coefficients = mode;
      options.layers = layers;
      const Prediction got = predict_on(MPI_COMM_WORLD, points, values, points, options);
      for (Index i = 0; i < points.rows(); ++i) {
        const double lag = std::pow(std::log(values(i, 0)), 2) / 4 / static_cast<double>(layers);
        EXPECT_NEAR(1 - got.values(i, 0) / std::sqrt(values(i, 0)),
                    mode == Coefficients::trained ? 0 : lag, 0.02 * lag + 1e-14);
        EXPECT_TRUE(std::isnan(got.bound[i]));
      }
    }
  }
}

TEST(Layers, TooFewAreRefusedWithTheNumberThatWouldDo) {
  const Matrix points = lattice_points(3, 1);
  const Matrix values(Buffer<double>{1, 1e-9, 100}, 1);
  ModelOptions options;
  options.coefficients = Coefficients::asymptotic;
  options.layers = 20;
  try {
    std::ignore = predict_on(MPI_COMM_WORLD, points, values, points, options);
    ADD_FAILURE() << "20 layers were accepted";
  } catch (const Error& error) {
    EXPECT_NE(std::string(error.what()).find("`layers` 21"), std::string::npos) << error.what();
  }
  options.layers = 21;
  EXPECT_GT(predict_on(MPI_COMM_WORLD, points, values, points, options).values(1, 0), 0);
}

}  // namespace
}  // namespace barynet::testing
