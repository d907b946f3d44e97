#include <gmock/gmock.h>

#include <array>
#include <cmath>

#include "barynet/c/barynet.h"

namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pointwise;

/// Rank 0 holds a triangle with the values 1 + 2x + 3y, and the others hold nothing.
class CCalls : public testing::Test {
 protected:
  void SetUp() override {
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank != 0) return;
    points = {corners.data(), 3, 2};
    values = {heights.data(), 3, 1};
  }
  void TearDown() override { barynet_model_destroy(model); }

  static void expect_refusal(int code, const char* phrase) {
    EXPECT_EQ(code, BARYNET_BAD_INPUT);
    EXPECT_THAT(barynet_error_message(), HasSubstr(phrase));
  }

  int rank = 0;
  barynet_ranks ranks = barynet_ranks_of(MPI_COMM_WORLD);
  std::array<double, 6> corners{0, 0, 1, 0, 0, 1};
  std::array<double, 3> heights{1, 3, 4};
  std::array<double, 4> places{0.25, 0.5, 5, 5};
  std::array<double, 2> results{};
  barynet_input points{nullptr, 0, 2};
  barynet_input values{nullptr, 0, 1};
  barynet_input queries{places.data(), 2, 2};
  barynet_output out{results.data(), 2, 1};
  barynet_model* model = nullptr;
};

TEST_F(CCalls, FillTheCallersBuffers) {
  ASSERT_EQ(barynet_model_create(ranks, points, values, "outside = nan; scale=none;", &model), 0);
  EXPECT_EQ(barynet_model_inputs(model), 2);
  EXPECT_EQ(barynet_model_targets(model), 1);
  std::array<double, 2> bound{};
  std::array<double, 4> slopes{};
  std::array<int, 2> status{};
  const barynet_extras extras{{bound.data(), 2, 1}, {slopes.data(), 2, 2}, {}, status.data(), 2};
  ASSERT_EQ(barynet_set_threads(2), 0);
  ASSERT_EQ(barynet_model_predict(model, queries, out, &extras), 0);
  EXPECT_NEAR(results[0], 3, 1e-12);
  EXPECT_TRUE(std::isnan(results[1]));
  EXPECT_NEAR(bound[0], (0.25 * 0.3125 + 0.25 * 0.8125 + 0.5 * 0.3125) / 2, 1e-12);
  EXPECT_NEAR(slopes[0], 2, 1e-12);
  EXPECT_NEAR(slopes[1], 3, 1e-12);
  EXPECT_THAT(status, ElementsAre(0, 1));
}

TEST_F(CCalls, OneRanksMistakeIsEveryRanksError) {
  const auto creating = [&](const char* options) {
    return barynet_model_create(ranks, points, values, rank == 0 ? options : nullptr, &model);
  };
  expect_refusal(creating("degre = 2"), "`degree`");
  expect_refusal(creating("degree 2"), "NAME = VALUE");
  EXPECT_EQ(model, nullptr);
  EXPECT_EQ(barynet_model_predict(model, queries, out, nullptr), BARYNET_LOCAL_FAILURE);
  expect_refusal(barynet_model_load(ranks, "absent.h5", &model), "absent.h5");
  expect_refusal(barynet_set_threads(0), "`threads`");

  ASSERT_EQ(creating(nullptr), 0);
  const auto predicting = [&](barynet_output bad) {
    return barynet_model_predict(model, queries, rank == 0 ? bad : out, nullptr);
  };
  expect_refusal(predicting({results.data(), 1, 1}), "room for 2 rows of 1, not 1 of 1");
  expect_refusal(predicting({nullptr, 2, 1}), "null pointer");
  expect_refusal(barynet_model_save(model, nullptr, 0), "path");
  EXPECT_EQ(predicting(out), 0);
}

TEST_F(CCalls, AnOperatorOfOneProcessGivesBarycentricWeights) {
  barynet_operator* weights = nullptr;
  ASSERT_EQ(
      barynet_operator_create({}, {corners.data(), 3, 2}, {places.data(), 1, 2}, nullptr, &weights),
      0);
  const double load = 8;
  std::array<double, 3> shares{};
  EXPECT_EQ(barynet_operator_apply_transpose(weights, {&load, 1, 1}, {shares.data(), 3, 1}), 0);
  EXPECT_THAT(shares, Pointwise(DoubleNear(1e-12), {2, 2, 4}));
  expect_refusal(barynet_operator_apply(weights, {heights.data(), 3, 1}, out), "room for 1 rows");
  barynet_operator_destroy(weights);
}

}  // namespace
