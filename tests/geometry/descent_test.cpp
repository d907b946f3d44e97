#include "descent/descent.hpp"

#include <gtest/gtest.h>

#include <numbers>
#include <numeric>

#include "barynet/geometry/input_map.hpp"
#include "barynet/geometry/near_face.hpp"
#include "barynet/geometry/nearest_within.hpp"
#include "barynet/geometry/simplex_finder.hpp"
#include "packets/packet_kernel.hpp"
#include "shells/shell_tree.hpp"
#include "support/families.hpp"
#include "support/fuzz.hpp"

namespace barynet::testing {
namespace {

constexpr int curves = 9;

/// In the plane, the shadow of one in space.
Matrix draw_curve(Random& random, int kind, Index count, Index d) {
  const Matrix wells = uniform_points(random, 12, 2);
  Matrix points(0, d);
  std::array<double, 3> walker{};
  for (Index i = 0; i < count; ++i) {
    const double t =
        kind == 1 ? static_cast<double>(i) / static_cast<double>(count) : uniform(random);
    const double u = uniform(random);
    for (double& x : walker) x += normal(random);
    // Any two coaxial circles lie on one sphere.
    const auto ring = static_cast<double>(i % 3), even = 0.0021 * static_cast<double>(i);
    const std::array<std::array<double, 3>, curves> places{{
        {std::cos(20 * t), std::sin(20 * t), 2 * t},  // A helix, and one in even steps
        {std::cos(20 * t), 2 * t, std::sin(20 * t)},
        {t, t * t, t * t * t},
        {wells(i % 12, 0) + t * t / 9, t, wells(i % 12, 1)},
        {i % 2 == 0 ? t : 0.5, i % 2 == 0 ? 0.5 : t, static_cast<double>(i % 2)},  // Skew lines
        walker,
        {t, (t - 0.5) * (t - 0.5) - (d == 3 ? (u - 0.5) * (u - 0.5) : 0), u},  // A saddle
        {(1 + ring / 4) * std::cos(7 * t), (1 + ring / 4) * std::sin(7 * t), ring / 2},
        {std::cos(even), std::sin(even), ring / 2},
    }};
    points.append(std::span(places[kind]).first(d));
  }
  return points;
}

/// Samples in search coordinates, with their shells, and the solver's answers to some queries.
struct Scene {
  Scene(MatrixView samples, MatrixView queries)
      : map(Box::around(samples), std::vector<double>(samples.columns(), 1)),
        points(map.apply(samples).points),
        index(points) {
    const Box extent = Box::around(index.points());
    surroundings = {extent, {{Box::everything(map.dimension())}}, map.resolution(extent), {}};
    if (map.dimension() != samples.columns()) return;
    index.shells().demand(index.tree());
    const auto finder = SimplexFinder::make(index, surroundings);
    for (int k = 0; k < static_cast<int>(Stage::solver); ++k)
      finder->stages().skip(static_cast<Stage>(k));
    std::vector<Deferred> deferred;
    const Matrix places = map.apply(queries).points;
    finder->find(OrderedQueries(index, places), 0, places.rows(), false, found, deferred);
  }

  InputMap map;
  Matrix points;
  SampleIndex index;
  Surroundings surroundings;
  SparseWeights found;
};

/// Calls `check(scene, is_curve)` on each curve, upright and turned, and on each family.
template <class Check>
void for_each_case(Index d, const Check& check) {
  const int cases = 2 * curves + static_cast<int>(family_names.size());
  for (int seed = 0; seed < fuzz_cases(1) * cases && !::testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(::testing::Message() << d << "-D, seed " << seed);
    Random random(seed);
    const int kind = seed % cases;
    Matrix samples = kind < 2 * curves
                         ? draw_curve(random, kind / 2, 3000, d)
                         : draw_samples(random, family_names[kind - 2 * curves], 600, d);
    if (kind < 2 * curves && kind % 2 == 1) samples = rotated(random, std::move(samples));
    const Box box = Box::around(samples);
    const Matrix in_box = tabulate(200, d, [&](Index, Index j) {
      return std::lerp(box.lower[j], box.upper[j], uniform(random, -0.1, 1.1));
    });
    const Scene scene(samples, stacked(stacked(in_box, mixtures(random, samples, 100, d + 1)),
                                       draw_queries(random, samples, 60)));
    if (scene.found.rows() > 0 && !scene.surroundings.resolution.lopsided)
      check(scene, kind < 2 * curves);
  }
}

/// It differs between any two faces.
double value_on(std::span<const Slot> vertices, std::span<const double> weights) {
  double value = 0;
  for (Index k = 0; k < size_of(vertices); ++k) value += weights[k] * std::sin(vertices[k]);
  return value;
}

/// The lifted samples lie above the plane through a Delaunay simplex's, up to the tilt.
void expect_empty_ball(const SampleIndex& index, std::span<const Slot> vertices) {
  using Long = long double;
  const auto edge = [&](Slot to, int j) {
    return Long{index.point(to)[j % 3]} - index.point(vertices[0])[j % 3];
  };
  const auto squared = [&](Slot to) {
    return edge(to, 0) * edge(to, 0) + edge(to, 1) * edge(to, 1) + edge(to, 2) * edge(to, 2);
  };
  std::array<Long, 3> centre{};
  Long volume = 0;
  for (int k = 0; k < 3; ++k) {
    const Slot a = vertices[1 + k], b = vertices[1 + (k + 1) % 3], c = vertices[1 + (k + 2) % 3];
    for (int j = 0; j < 3; ++j) {
      const Long normal = edge(b, j + 1) * edge(c, j + 2) - edge(b, j + 2) * edge(c, j + 1);
      centre[j] += squared(a) * normal;
      volume += edge(a, j) * normal / 3;
    }
  }
  for (Slot slot = 0; slot < index.held(); ++slot) {
    Long power = squared(slot);
    for (int j = 0; j < 3; ++j) power -= centre[j] * edge(slot, j) / volume;
    ASSERT_GT(power, -1e-6) << "sample " << slot;
  }
}

class Descents : public ::testing::Test {
  void SetUp() override {
    if (!make_packet_kernel(SampleIndex(Matrix(1, 2, 0)), {}, {}, true)) GTEST_SKIP() << "no SIMD";
  }
};

/// Returns the rows that a descent answers, which it must do as the solver does.
std::vector<Index> descend(const Scene& scene, SparseWeights& found) {
  found = scene.found;
  std::ranges::fill(found.status, Status::inside);
  std::ranges::fill(found.weights, 0);
  std::vector<Index> rows(found.rows());
  std::iota(rows.begin(), rows.end(), 0);
  const auto descent = Descent::make(scene.index, scene.surroundings.resolution);
  const Descent::Outcome& outcome = descent->answer(rows, found, false, false);
  for (const LeftRow& left : outcome.left) std::erase(rows, left.row);
  for (const Index row : outcome.lost) std::erase(rows, row);
  for (const Index row : rows) {
    EXPECT_EQ(found.status[row], scene.found.status[row]) << row;
    if (found.status[row] != Status::inside) continue;
    EXPECT_NEAR(value_on(found.slots_of(row), found.weights_of(row)),
                value_on(scene.found.slots_of(row), scene.found.weights_of(row)), 1e-10);
  }
  return rows;
}

TEST_F(Descents, FindTheSolversSimplicesAndStatuses) {
  for_each_case(3, [](const Scene& scene, bool is_curve) {
    SparseWeights found;
    const std::vector<Index> rows = descend(scene, found);
    EXPECT_GE(size_of(rows), is_curve ? found.rows() * 3 / 4 : 0);
    for (const Index row : rows) {
      if (is_curve && row % 8 == 0 && found.status[row] == Status::inside)
        expect_empty_ball(scene.index, found.slots_of(row));
    }
  });
}

TEST_F(Descents, SplitTiesThatRoundingHides) {
  Random random(1);
  Matrix samples(0, 3);
  for (Index i = 0; i < 40'000; ++i) {
    const double turn = uniform(random, 0, 2 * std::numbers::pi), ring = static_cast<double>(i % 2);
    samples.append(std::array{(1 + ring) * std::cos(turn), (1 + ring) * std::sin(turn), ring});
  }
  const Scene scene(samples, mixtures(random, samples, 300, 12));
  SparseWeights found;
  EXPECT_GT(descend(scene, found).size(), 280);
}

TEST_F(Descents, FindTheNearFacesThatAllSamplesGive) {
  for (const Index d : {2, 3}) {
    for_each_case(d, [d](const Scene& scene, bool is_curve) {
      SparseWeights found = scene.found;
      std::vector<Index> outside;
      for (Index row = 0; row < found.rows(); row += 5) {
        if (found.status[row] == Status::outside) outside.push_back(row);
      }
      std::vector<Index> left = outside;
      descend_to_near_faces(scene.index, {}, found, left);
      EXPECT_LE(size_of(left), is_curve ? size_of(outside) * 2 / 3 : size_of(outside));
      std::vector<Slot> all(scene.index.held());
      std::iota(all.begin(), all.end(), 0);
      const Neighbours near = scene.index.nearest(found.points, d + 1);
      for (const Index row : outside) {
        if (std::ranges::count(left, row) > 0) continue;
        // The solver measures from its first sample.
        std::iter_swap(all.begin(), std::ranges::find(all, near.of(row)[0]));
        NearFace face;
        NearSolver::make(scene.index)
            ->solve(&found.points(row, 0), near_reach(d, near.distances_of(row)[d]), all, face);
        ASSERT_NEAR(value_on(found.slots_of(row), found.weights_of(row)),
                    value_on(face.vertices, face.weights), 1e-12);
      }
    });
  }
}

TEST(Shells, GiveTheNearestSamplesThatTheTreeDoes) {
  for (const Index d : {2, 3}) {
    for_each_case(d, [](const Scene& scene, bool /*is_curve*/) {
      const MatrixView places = scene.found.points.view().slice(0, 100);
      for (const Index count : {4, 40}) {
        const Neighbours wanted = SampleIndex(scene.points).nearest(places, count);
        const Neighbours got = nearest_within(scene.index, places, count,
                                              std::vector<double>(places.rows(), infinity));
        ASSERT_TRUE(std::ranges::equal(got.slots, wanted.slots));
        ASSERT_TRUE(std::ranges::equal(got.squared_distances, wanted.squared_distances));
      }
    });
  }
}

}  // namespace
}  // namespace barynet::testing
