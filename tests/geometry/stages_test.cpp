#include <gtest/gtest.h>

#include "barynet/geometry/mesh_source.hpp"
#include "packets/packet_kernel.hpp"
#include "support/point_sets.hpp"

namespace barynet::testing {
namespace {

/// Samples and queries of the kind that a stage is there for, and the share that it must answer.
struct Workload {
  Matrix samples;
  Matrix queries;
  double least_share;
};

Workload workload_for(Stage stage) {
  Random random(1);
  const auto scattered = [&](Index count, Index d = 2) { return uniform_points(random, count, d); };
  const auto lines = [&] {
    return tabulate(30000, 2, [&](Index i, Index j) {
      return j == 0 ? uniform(random) : static_cast<double>(i % 16) / 15;
    });
  };
  switch (stage) {
    case Stage::intervals:
      return {scattered(500, 1), scattered(2000, 1), 1};
    case Stage::mesh:
      return {scattered(300), scattered(30000), 0.9};
    case Stage::descent:
      return {tabulate(3000, 3,
                       [](Index i, Index j) {
                         const double t = static_cast<double>(i) / 3000;
                         return j == 2 ? t
                                       : (1 + std::sin(20 * t + 1.5 * static_cast<double>(j))) / 2;
                       }),
              uniform_points(random, 3000, 3, 0.2, 0.8), 0.5};
    case Stage::tiles:
      return {scattered(100, 3), scattered(30000, 3), 0.5};
    case Stage::packets:
      return {scattered(5000, 3), scattered(5000, 3), 0.5};
    case Stage::double_packets:
      return {lattice_points(80, 2), scattered(6000), 0.5};
    case Stage::stretched_packets:
      return {lines(), scattered(20000), 0.5};
    case Stage::wider_packets:
      return {lines(), scattered(20000), 0.001};
    case Stage::runs:
      return {scattered(8, 3), lattice_points(50, 3), 0.02};
    case Stage::walk:
      return {scattered(12, 4), scattered(10000, 4), 0.1};
    case Stage::cones:
      return {scattered(50, 3), uniform_points(random, 10000, 3, -5, 6), 0.5};
    case Stage::single_lane:
      return {scattered(30, 3), lattice_points(50, 3), 0.0001};
    case Stage::solver:
      break;
  }
  return {scattered(200, 8), scattered(100, 8), 1};
}

/// Interpolates values that differ between any two faces, and leaves the hits in `stages`.
std::vector<double> interpolate(const SampleIndex& index, MatrixView queries, Stages& stages,
                                bool meshes) {
  const Index d = index.dimension();
  const std::vector<double> rounding(d, 0x1p-50);
  Surroundings surroundings{
      Box::around(index.points()), {{Box::everything(d)}}, {rounding, rounding}, {}};
  if (meshes) surroundings.meshes = std::make_shared<MeshSource>(index, surroundings);
  const auto finder = SimplexFinder::make(index, surroundings);
  finder->stages() = stages;
  SparseWeights found;
  std::vector<Deferred> deferred;
  finder->find(OrderedQueries(index, queries, &surroundings), 0, queries.rows(), false, found,
               deferred);
  stages = finder->stages();
  std::vector<double> values(queries.rows(), 0);
  for (Index k = 0; k < size_of(found.slots); ++k)
    values[found.queries[k / found.width]] += found.weights[k] * std::sin(found.slots[k]);
  return values;
}

class EachStage : public ::testing::TestWithParam<int> {};

TEST_P(EachStage, AnswersItsShareAsTheSolverWouldAndCanBeSkipped) {
  const auto stage = static_cast<Stage>(GetParam());
  const auto [samples, queries, least_share] = workload_for(stage);
  const SampleIndex index(samples);
  if (!make_packet_kernel(SampleIndex(Matrix(1, 2, 0)), {}, {}, true)) GTEST_SKIP() << "no SIMD";
  Stages all, others, none;
  others.skip(stage);
  for (int k = 0; k < static_cast<int>(Stage::solver); ++k) none.skip(static_cast<Stage>(k));
  const std::vector<double> solved = interpolate(index, queries, none, false);
  EXPECT_EQ(none.hits(Stage::solver), queries.rows());
  for (Stages* stages : {&all, &others}) {
    const std::vector<double> values = interpolate(index, queries, *stages, stage == Stage::mesh);
    for (Index i = 0; i < queries.rows(); ++i) ASSERT_NEAR(values[i], solved[i], 1e-12) << i;
    Index hits = 0;
    for (int k = 0; k < size_of(stage_names); ++k) hits += stages->hits(static_cast<Stage>(k));
    EXPECT_EQ(hits, queries.rows());
  }
  EXPECT_GE(all.hits(stage), least_share * queries.rows());
  EXPECT_EQ(others.hits(stage), stage == Stage::solver ? queries.rows() : 0);
}

INSTANTIATE_TEST_SUITE_P(Finder, EachStage, ::testing::Range<int>(0, stage_names.size()),
                         [](const auto& info) { return std::string(stage_names[info.param]); });

}  // namespace
}  // namespace barynet::testing
