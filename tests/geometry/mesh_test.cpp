#include <gtest/gtest.h>

#include "barynet/geometry/input_map.hpp"
#include "barynet/geometry/mesh_source.hpp"
#include "support/families.hpp"
#include "support/fuzz.hpp"

namespace barynet::testing {
namespace {

/// Samples in search coordinates, with gains that differ between any two faces.
struct Plane {
  explicit Plane(MatrixView samples)
      : map(Box::around(samples), std::array{1.0, 1.0}), index(map.apply(samples).points) {
    const Box extent = Box::around(index.points());
    surroundings = {extent, {{Box::everything(map.dimension())}}, map.resolution(extent), {}};
    surroundings.meshes = std::make_shared<MeshSource>(index, surroundings);
    for (Slot slot = 0; slot < index.held(); ++slot)
      gains.push_back(std::sin(7 * index.point(slot)[0] * (1 + index.point(slot)[1])));
  }

  struct Answers {
    SparseWeights found;
    std::vector<double> values;
    std::vector<Status> status;
    Index from_mesh;
  };
  [[nodiscard]] double value(std::span<const Slot> slots, std::span<const double> weights) const {
    double sum = 0;
    for (Index k = 0; k < size_of(slots); ++k) sum += weights[k] * gains[slots[k]];
    return sum;
  }
  [[nodiscard]] Answers answer(MatrixView queries, bool with_mesh, bool leave_out = false,
                               bool projects = true) const {
    const auto finder = SimplexFinder::make(index, surroundings);
    finder->finds_hull_faces = projects;
    for (int k = 0; k < static_cast<int>(Stage::solver); ++k) {
      if (!with_mesh || static_cast<Stage>(k) != Stage::mesh)
        finder->stages().skip(static_cast<Stage>(k));
    }
    Answers all{{}, std::vector<double>(queries.rows()), std::vector<Status>(queries.rows()), 0};
    std::vector<Deferred> deferred;
    const OrderedQueries ordered(index, queries, with_mesh ? &surroundings : nullptr);
    finder->find(ordered, 0, queries.rows(), leave_out, all.found, deferred);
    for (Index row = 0; row < all.found.rows(); ++row) {
      all.values[all.found.queries[row]] =
          value(all.found.slots_of(row), all.found.weights_of(row));
      all.status[all.found.queries[row]] = all.found.status[row];
    }
    all.from_mesh = finder->stages().hits(Stage::mesh);
    return all;
  }
  /// Returns how many queries the mesh answered.
  Index expect_as_solver(MatrixView queries, bool leave_out = false) const {
    const Answers meshed = answer(queries, true, leave_out),
                  solved = answer(queries, false, leave_out),
                  unprojected = answer(queries, true, leave_out, false);
    for (Index i = 0; i < queries.rows() && !::testing::Test::HasFailure(); ++i) {
      EXPECT_NEAR(meshed.values[i], solved.values[i], 1e-12) << i;
      EXPECT_EQ(meshed.status[i], solved.status[i]) << i;
      EXPECT_EQ(unprojected.status[i], solved.status[i]) << i;
    }
    return meshed.from_mesh;
  }

  InputMap map;
  SampleIndex index;
  Surroundings surroundings;
  std::vector<double> gains;
};

Matrix grid_over(const Box& box, Index side) {
  const Matrix nodes = lattice_points(side, 2);
  return tabulate(nodes.rows(), 2, [&](Index i, Index j) {
    return std::lerp(box.lower[j], box.upper[j], nodes(i, j));
  });
}

/// A circle, a wheel, rings or a wavy line.
Matrix curved_samples(Random& random, int kind, Index count) {
  Matrix points(0, 2);
  if (kind == 1) points.append(std::array{0.0, 0.0});
  for (Index i = 0; i < count; ++i) {
    const double angle = uniform(random, 0, 2 * std::numbers::pi);
    const double radius = kind == 2 ? 0.5 + 0.1 * static_cast<double>(i % 4) : 1;
    points.append(
        std::array{kind == 3 ? angle / 3 : radius * std::cos(angle), radius * std::sin(angle)});
  }
  return points;
}

TEST(Mesh, AnswersAsTheSolverOnEveryFamily) {
  Index asked = 0, answered = 0;
  for (int seed = 0; seed < fuzz_cases(3) * size_of(family_names) && !HasFailure(); ++seed) {
    Random random(seed);
    const std::string_view family = family_names[seed % family_names.size()];
    SCOPED_TRACE(std::string(family) + ", seed " + std::to_string(seed));
    const Matrix samples = draw_samples(random, family, 10 + pick(random, 400), 2);
    const Plane plane(samples);
    if (plane.map.dimension() != 2) continue;
    static_cast<void>(plane.surroundings.meshes->whole());
    const Matrix queries = stacked(plane.map.apply(draw_queries(random, samples, 400)).points,
                                   grid_over(plane.surroundings.extent, 37));
    answered +=
        plane.expect_as_solver(queries) + plane.expect_as_solver(plane.index.points(), true);
    asked += queries.rows() + plane.index.held();
  }
  EXPECT_GT(answered, asked * 3 / 4);
}

TEST(Mesh, TakesOverFromTheSolverOnCurves) {
  for (int kind = 0; kind < 4; ++kind) {
    SCOPED_TRACE(kind);
    Random random(kind);
    const Plane plane(curved_samples(random, kind, 2000));
    const Matrix queries = grid_over(plane.surroundings.extent.widened(0.3), 50);
    EXPECT_GT(plane.expect_as_solver(queries), queries.rows() / 2);
    const Matrix scattered = uniform_points(random, 3000, 2, -1, 1);
    EXPECT_GT(plane.expect_as_solver(scattered), scattered.rows() / 2);
  }
}

TEST(Mesh, AZoomedGridGetsOnlyTheSamplesAroundIt) {
  Random random(1);
  const Plane plane(uniform_points(random, 30000, 2));
  const Matrix queries = grid_over(Box{{0.6, 0.7}, {0.7, 0.8}}, 80);
  const auto mesh = plane.surroundings.meshes->for_batch(queries);
  ASSERT_NE(mesh, nullptr);
  EXPECT_LT(mesh->triangulation().ghost(), 1000);
  EXPECT_GT(plane.expect_as_solver(queries), queries.rows() * 0.99);
  EXPECT_EQ(plane.surroundings.meshes->for_batch(uniform_points(random, 10000, 2)), nullptr);
}

TEST(Mesh, LeavesTrianglesWhoseCirclesMayHoldOtherSamples) {
  Random random(2);
  const Plane plane(uniform_points(random, 2000, 2));
  const Region known{{Box{{0.3, 0.3}, {0.9, 0.9}}}};
  const Mesh part(plane.index.points(), plane.surroundings.resolution,
                  known.boxes[0].rows_inside(plane.index.points()), &known);
  const Matrix queries = grid_over(known.boxes[0], 60);
  const std::vector<double> solved = plane.answer(queries, false).values;
  std::vector<double> values(queries.rows()), bounds(queries.rows());
  Mesh::Rows left;
  part.interpolate(queries, 0, queries.rows(),
                   {plane.gains.data(), {1, 1}, values.data(), bounds.data()}, left);
  EXPECT_GT(size_of(left), 200);
  EXPECT_LT(size_of(left), 1500);
  for (std::uint32_t i = 0; i < queries.rows(); ++i) {
    if (!std::ranges::binary_search(left, i)) {
      ASSERT_NEAR(values[i], solved[i], 1e-12) << i;
    }
  }
}

}  // namespace
}  // namespace barynet::testing
