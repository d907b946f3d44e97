#include <gtest/gtest.h>

#include "barynet/geometry/cone.hpp"
#include "barynet/geometry/input_map.hpp"
#include "barynet/geometry/simplex_finder.hpp"
#include "barynet/geometry/space_source.hpp"
#include "packets/packet_kernel.hpp"
#include "shells/shell_tree.hpp"
#include "space/space_mesh.hpp"
#include "support/families.hpp"
#include "support/fuzz.hpp"

namespace barynet::testing {
namespace {

double gain_at(const double* x) { return std::sin(5 * x[0] + 3 * x[1] * x[2]); }

// Within a rounding of a sliver's face, a query may take the simplex on either side.
constexpr double route_tolerance = 1e-10;

/// Samples in search coordinates.
struct Space {
  explicit Space(MatrixView samples, Index expected_queries = 0)
      : map(Box::around(samples), std::array{1.0, 1.0, 1.0}), index(map.apply(samples).points) {
    const Box extent = Box::around(index.points());
    surroundings = {extent, {{Box::everything(map.dimension())}}, map.resolution(extent), {}};
    surroundings.space = std::make_shared<SpaceSource>(index, surroundings, expected_queries);
  }

  struct Answers {
    std::vector<double> values;  ///< They differ between any two faces
    std::vector<double> bounds;
    std::vector<Status> status;
    Index from_mesh;
  };
  [[nodiscard]] Answers answer(MatrixView queries, bool with_mesh, bool projects = true) const {
    const auto finder = SimplexFinder::make(index, surroundings);
    finder->finds_hull_faces = projects;
    for (int k = 0; k < static_cast<int>(Stage::solver) && !with_mesh; ++k)
      finder->stages().skip(static_cast<Stage>(k));
    SparseWeights found;
    std::vector<Deferred> deferred;
    finder->find(OrderedQueries(index, queries), 0, queries.rows(), false, found, deferred);
    Answers all{std::vector<double>(queries.rows()), std::vector<double>(queries.rows()),
                std::vector<Status>(queries.rows()), finder->stages().hits(Stage::mesh)};
    for (Index k = 0; k < size_of(found.slots); ++k) {
      const Index query = found.queries[k / 4];
      const double* x = index.point(found.slots[k]);
      all.values[query] += found.weights[k] * gain_at(x);
      all.bounds[query] += found.weights[k] * squared_distance(x, queries.row(query).data(), 3) / 2;
      all.status[query] = found.status[k / 4];
    }
    return all;
  }
  /// Returns how many queries the mesh answered.
  [[nodiscard]] Index expect_as_solver(MatrixView queries) const {
    const Answers meshed = answer(queries, true), solved = answer(queries, false),
                  unprojected = answer(queries, true, false);
    for (Index i = 0; i < queries.rows() && !::testing::Test::HasFailure(); ++i) {
      EXPECT_NEAR(meshed.values[i], solved.values[i], route_tolerance) << i;
      EXPECT_EQ(meshed.status[i], solved.status[i]) << i;
      EXPECT_EQ(unprojected.status[i], solved.status[i]) << i;
      if (solved.status[i] == Status::inside) {
        EXPECT_NEAR(unprojected.values[i], solved.values[i], route_tolerance) << i;
      }
    }
    return meshed.from_mesh;
  }
  /// Returns how many queries the sweep answered.
  [[nodiscard]] Index expect_swept_as_solver(MatrixView queries) const {
    std::vector<double> gains, values(queries.rows()), bounds(queries.rows());
    for (Slot slot = 0; slot < index.held(); ++slot) gains.push_back(gain_at(index.point(slot)));
    SweptMesh::Rows left;
    surroundings.space->swept_mesh()->interpolate(
        queries, 0, queries.rows(), {gains.data(), {1, 1, 1}, values.data(), bounds.data()}, left);
    EXPECT_TRUE(std::ranges::is_sorted(left));
    const Answers solved = answer(queries, false);
    for (std::uint32_t i = 0; i < queries.rows() && !::testing::Test::HasFailure(); ++i) {
      if (std::ranges::binary_search(left, i)) continue;
      EXPECT_EQ(solved.status[i], Status::inside) << i;
      EXPECT_NEAR(values[i], solved.values[i], route_tolerance) << i;
      EXPECT_NEAR(bounds[i], solved.bounds[i], route_tolerance) << i;
    }
    return queries.rows() - size_of(left);
  }
  [[nodiscard]] Matrix grid(Index side, double margin = 0) const {
    const Box box = surroundings.extent.widened(margin);
    const Matrix nodes = lattice_points(side, 3);
    return tabulate(nodes.rows(), 3, [&](Index i, Index j) {
      return std::lerp(box.lower[j], box.upper[j], nodes(i, j));
    });
  }

  InputMap map;
  SampleIndex index;
  Surroundings surroundings;
};

enum class Wall { cylinder, rings, cone, torus, saddle, sphere, hub, floats, helix };

Matrix points_of(Wall wall, Random& random, Index count) {
  if (wall == Wall::sphere || wall == Wall::hub || wall == Wall::floats) {
    Matrix points = sphere_points(random, count, 3);
    if (wall == Wall::hub) std::ranges::fill(points.row(count / 2), 0.01);
    for (double& x : points.flat()) x = wall == Wall::floats ? static_cast<float>(x) : x;
    return points;
  }
  Matrix points(0, 3);
  for (Index i = 0; i < count; ++i) {
    double angle = uniform(random, 0, 2 * std::numbers::pi), z = uniform(random, 0, 3), radius = 1;
    if (wall == Wall::rings) {
      angle = static_cast<double>(i % 48) * std::numbers::pi / 24;
      z = std::floor(static_cast<double>(i) / 48) / 16;
    }
    if (wall == Wall::helix) angle = 10 * z;
    if (wall == Wall::cone) radius = z / 3;
    if (wall == Wall::torus) radius += std::cos(2.1 * z) / 3, z = std::sin(2.1 * z) / 3;
    if (wall == Wall::saddle) radius = std::sqrt(z / 3), z *= std::cos(2 * angle) / 3;
    points.append(std::array{radius * std::cos(angle), radius * std::sin(angle), z});
  }
  return points;
}

class MeshInSpace : public ::testing::Test {
  void SetUp() override {
    if (!make_packet_kernel(SampleIndex(Matrix(1, 2, 0)), {}, {}, true)) GTEST_SKIP() << "no SIMD";
  }
};

TEST_F(MeshInSpace, TetrahedraAreLinkedAndTheirBallsAreEmpty) {
  using Long = long double;
  Random random(1);
  const SampleIndex index(uniform_points(random, 700, 3));
  Tetrahedra mesh;
  ASSERT_LT(triangulate(index, infinity, mesh), infinity);
  const Tetrahedra::Level& level = mesh.levels.back();
  std::vector<bool> is_vertex(mesh.points.size());
  for (Tetrahedron::Id number = 0; number < level.size(); ++number) {
    const Tetrahedron& one = level[number];
    if (one.is_gone()) continue;
    for (Tetrahedron::Id k = 0; k < 4; ++k) {
      is_vertex[one.vertices[k]] = true;
      const Tetrahedron& other = level[one.links[k] >> 2];
      ASSERT_EQ(other.links[one.links[k] & 3], 4 * number + k);
      for (const int corner : facet_corners[k]) ASSERT_LT(other.corner_of(one.vertices[corner]), 4);
    }
    if (one.corner_of(mesh.ghost()) < 4) continue;
    const auto edge = [&](Slot to) { return mesh.point(to) - mesh.point(one.vertices[0]); };
    const Vector3 a = edge(one.vertices[1]), b = edge(one.vertices[2]), c = edge(one.vertices[3]);
    const double volume = dot(a, cross(b, c));
    ASSERT_GT(volume, 0);
    const Vector3 centre =
        dot(a, a) * cross(b, c) + dot(b, b) * cross(c, a) + dot(c, c) * cross(a, b);
    for (Slot slot = 0; slot < index.held(); ++slot)
      ASSERT_GT(Long{volume} * dot(edge(slot), edge(slot)) - dot(centre, edge(slot)), -1e-10);
  }
  EXPECT_EQ(std::ranges::count(is_vertex, true), index.held() + 1);
}

TEST_F(MeshInSpace, AnswersAsTheSolverOnEveryFamily) {
  Index asked = 0, answered = 0;
  for (int seed = 0; seed < fuzz_cases(3) * size_of(family_names) && !HasFailure(); ++seed) {
    Random random(seed);
    const std::string_view family = family_names[seed % family_names.size()];
    SCOPED_TRACE(std::string(family) + ", seed " + std::to_string(seed));
    const Matrix samples = draw_samples(random, family, 10 + pick(random, 400), 3);
    const Space space(samples);
    if (space.map.dimension() != 3 || space.surroundings.space->build(infinity) == nullptr)
      continue;
    const Matrix queries =
        stacked(space.map.apply(draw_queries(random, samples, 400)).points, space.grid(7));
    answered += space.expect_as_solver(queries);
    asked += queries.rows();
  }
  EXPECT_GT(answered, asked * 2 / 3);
}

TEST_F(MeshInSpace, IsSweptAsTheSolverAnswersOnEveryFamily) {
  Index asked = 0, answered = 0;
  for (int seed = 0; seed < fuzz_cases(2) * size_of(family_names) && !HasFailure(); ++seed) {
    Random random(seed);
    const std::string_view family = family_names[seed % family_names.size()];
    SCOPED_TRACE(std::string(family) + ", seed " + std::to_string(seed));
    const Matrix samples = draw_samples(random, family, 10 + pick(random, 150), 3);
    const Space space(samples, 1'000'000);
    if (space.map.dimension() != 3 || space.surroundings.space->for_batch(0) == nullptr) continue;
    const Matrix queries = stacked(space.grid(13, seed % 3 == 0 ? 0.1 : 0),
                                   space.map.apply(draw_queries(random, samples, 200)).points);
    static_cast<void>(space.expect_as_solver(queries));
    answered += space.expect_swept_as_solver(queries);
    asked += queries.rows();
  }
  EXPECT_GT(answered, asked / 10);
}

TEST_F(MeshInSpace, IsBuiltForAFineGridWhoseLinesTheSweepFollows) {
  Random random(2);
  const Space space(uniform_points(random, 600, 3), 64'000);
  ASSERT_NE(space.surroundings.space->for_batch(64'000), nullptr);
  EXPECT_GT(space.expect_swept_as_solver(space.grid(40)), 48'000);
  // Within the hull, no facet tells of a line's end.
  EXPECT_GT(space.expect_swept_as_solver(space.grid(30, -0.4)), 26'700);
}

TEST_F(MeshInSpace, TakesOverFromTheSolverOnSurfaces) {
  for (int seed = 0; seed < fuzz_cases(2) * static_cast<int>(Wall::helix); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const auto wall = static_cast<Wall>(seed / 2 % static_cast<int>(Wall::helix));
    // The cavity of the hub is the whole ball.
    Matrix all = points_of(wall, random, 2800);
    if (seed % 2 == 1) all = rotated(random, std::move(all));
    const Space space(all.view().slice(0, 2400));
    static_cast<void>(space.answer(space.grid(30), true, false));
    const Matrix queries =
        stacked(space.map.apply(all.view().slice(2380, 420)).points, space.grid(9, 0.1));
    EXPECT_GT(space.expect_as_solver(queries), queries.rows() / 8);
  }
}

TEST_F(MeshInSpace, IsNotBuiltForACloudOrACurve) {
  Random random(1);
  const Space cloud(uniform_points(random, 20000, 3));
  EXPECT_EQ(cloud.answer(uniform_points(random, 20000, 3), true).from_mesh, 0);
  const Space coil(points_of(Wall::helix, random, 20000));
  EXPECT_EQ(coil.surroundings.space->build(infinity), nullptr);
}

TEST(Cones, NeighboursAreThoseOfBruteForceInBoxesAndShells) {
  for (int kind = 0; kind <= static_cast<int>(Wall::helix); ++kind) {
    Random random(kind);
    const SampleIndex index(points_of(static_cast<Wall>(kind), random, 3000));
    // As a mesh's links are found: each cone is across the earlier links, or opposite the last.
    Matrix cones(0, Cone::width(3));
    for (Slot apex = 0; apex < index.held(); apex += 100) {
      std::vector<double> across(cones.columns(), 0.0);
      std::copy_n(index.point(apex), 3, across.begin());
      for (Index k = 0; k < 3; ++k, ++across[3]) {
        cones.append(across);
        const Slot ahead = cone_neighbours(index, cones.view().slice(cones.rows() - 1, 1))[0].slot;
        if (ahead == no_neighbour) continue;
        Vector3 axis = Vector3::at(index.point(ahead)) - Vector3::at(across.data());
        for (Index i = 0; i < k; ++i)
          axis =
              axis - dot(axis, Vector3::at(&across[4 + 3 * i])) * Vector3::at(&across[4 + 3 * i]);
        axis = 1 / length(axis) * axis;
        std::ranges::copy(std::array{axis.x, axis.y, axis.z}, &across[4 + 3 * k]);
        std::vector<double> ray = across;
        std::ranges::copy(std::array{-1.0, -axis.x, -axis.y, -axis.z}, &ray[3]);
        cones.append(ray);
      }
    }
    const auto in_boxes = cone_neighbours(index, cones);
    index.shells().demand(index.tree());
    const auto in_shells = cone_neighbours(index, cones);
    for (Index i = 0; i < cones.rows(); ++i) {
      Shortlist best;
      best.restart(index.points(), 1);
      for (Slot slot = 0; slot < index.held(); ++slot)
        best.offer(Cone(cones.row(i).data(), 3).score(index.point(slot)), slot);
      const Slot wanted = best.finish().empty() ? no_neighbour : best.finish()[0].slot;
      ASSERT_EQ(in_boxes[i].slot, wanted) << kind << ' ' << i;
      ASSERT_EQ(in_shells[i].slot, wanted) << kind << ' ' << i;
    }
  }
}

}  // namespace
}  // namespace barynet::testing
