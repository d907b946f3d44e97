#include "barynet/geometry/near_face.hpp"

#include <gtest/gtest.h>

#include "barynet/geometry/input_map.hpp"
#include "barynet/geometry/simplex_finder.hpp"
#include "packets/packet_kernel.hpp"
#include "support/families.hpp"

namespace barynet::testing {
namespace {

using Wide = long double;

double reach_by_brute_force(MatrixView samples, const double* query) {
  const Index d = samples.columns();
  std::vector<double> squared;
  for (Index i = 0; i < samples.rows(); ++i)
    squared.push_back(squared_distance(samples.row(i).data(), query, d));
  const auto last = squared.begin() + std::min(d, samples.rows() - 1);
  std::ranges::nth_element(squared, last);
  return near_reach(d, *last);
}

/// The objective 2R |p − q| + Σ λ |x − q|², with p = Σ λx, is convex. Its slope along a sample's
/// weight is 2R u·(x − q) + |x − q|², where u is the direction from q to p. Convex weights are
/// optimal if no sample has a lower slope than any that they use.
void expect_optimal(MatrixView samples, const double* query, double reach,
                    std::span<const Slot> vertices, std::span<const double> weights) {
  const Index d = samples.columns();
  std::vector<Wide> way(d, 0);
  Wide total = 0, size = 0;
  for (Index k = 0; k < size_of(vertices); ++k) {
    ASSERT_GE(weights[k], 0);
    total += weights[k];
    size = std::max<Wide>(size,
                          std::sqrt(squared_distance(samples.row(vertices[k]).data(), query, d)));
    for (Index j = 0; j < d; ++j) way[j] += weights[k] * (Wide{samples(vertices[k], j)} - query[j]);
  }
  ASSERT_NEAR(total, 1, 1e-13);
  const Wide distance = std::sqrt(std::inner_product(way.begin(), way.end(), way.begin(), Wide{0}));
  const auto slope = [&](Index i) {
    Wide sum = 0;
    for (Index j = 0; j < d; ++j) {
      const Wide offset = Wide{samples(i, j)} - query[j];
      sum += offset * (offset + 2 * reach * way[j] / distance);
    }
    return sum;
  };
  Wide steepest = -infinity;
  for (Index k = 0; k < size_of(vertices); ++k) {
    if (weights[k] > 0) steepest = std::max(steepest, slope(vertices[k]));
  }
  // The tilt shears the metric, and weights good to 10⁻¹² blur u beside the face.
  const Wide slack = reach * reach * (8 * tilt_squared_norm + 1e-12 * size / distance);
  for (Index i = 0; i < samples.rows(); ++i)
    ASSERT_GE(slope(i), steepest - slack) << "sample " << i;
}

/// Scattered queries, and a fine grid that reaches beyond a corner of the samples' box.
Matrix draw_outside_queries(Random& random, MatrixView samples) {
  const Index d = samples.columns();
  Matrix queries = draw_queries(random, samples, 96);
  if (d > 3) return queries;
  const Box box = Box::around(samples);
  const Matrix nodes = lattice_points(d == 2 ? 30 : 10, d);
  const double width = uniform(random, 0.05, 0.6);
  return stacked(queries, tabulate(nodes.rows(), d, [&](Index i, Index j) {
                   return box.upper[j] + width * (nodes(i, j) - 0.7);
                 }));
}

double value_of(std::span<const Slot> vertices, std::span<const double> weights) {
  double value = 0;
  for (Index k = 0; k < size_of(vertices); ++k) value += weights[k] * std::sin(vertices[k]);
  return value;
}

TEST(NearFaces, AreOptimalWhetherSolvedAloneOrShared) {
  Index shareable = 0, shared = 0;
  for (Index seed = 0; seed < 7 * size_of(family_names); ++seed) {
    Random random(seed);
    const std::string_view family = family_names[seed / 7];
    const Matrix drawn = draw_samples(random, family, 10 + pick(random, 300),
                                      std::array{2, 2, 2, 3, 3, 4, 7}[seed % 7]);
    const InputMap map(Box::around(drawn), std::vector<double>(drawn.columns(), 1));
    const SampleIndex index(map.apply(drawn).points);
    const Index d = index.dimension();
    if (!has_near_faces(d)) continue;
    const Matrix queries = draw_outside_queries(random, index.points());
    const Surroundings surroundings{
        map.extent(), {{Box::everything(d)}}, map.resolution(map.extent()), {}};
    SparseWeights found;
    std::vector<Deferred> deferred;
    SimplexFinder::make(index, surroundings)
        ->find(OrderedQueries(index, queries), 0, queries.rows(), false, found, deferred);
    std::vector<Index> outside;
    for (Index row = 0; row < found.rows(); ++row) {
      if (found.status[row] == Status::outside) outside.push_back(row);
    }
    std::vector<Index> left = outside;
    share_near_faces(index, {}, found, left);
    if (d <= 3) shareable += size_of(outside);
    shared += size_of(outside) - size_of(left);

    const auto solver = NearSolver::make(index);
    for (const Index row : outside) {
      SCOPED_TRACE(::testing::Message() << family << ", seed " << seed << ", row " << row);
      const double* query = found.points.row(row).data();
      const double reach = reach_by_brute_force(index.points(), query);
      if (reach == infinity) continue;
      NearFace face;
      solver->solve(query, reach, index.nearest({query, 1, d}, index.held()).slots, face);
      ASSERT_NO_FATAL_FAILURE(
          expect_optimal(index.points(), query, reach, face.vertices, face.weights));
      if (std::ranges::count(left, row) > 0) continue;
      ASSERT_NO_FATAL_FAILURE(
          expect_optimal(index.points(), query, reach, found.slots_of(row), found.weights_of(row)));
      ASSERT_NEAR(value_of(found.slots_of(row), found.weights_of(row)),
                  value_of(face.vertices, face.weights), 1e-12);
    }
  }
  if (!make_packet_kernel(SampleIndex(Matrix(1, 2, 0)), {}, {}, true)) GTEST_SKIP() << "no SIMD";
  EXPECT_GT(shared, shareable / 2);
}

TEST(NearFaces, SpareAQueryItsHullFaceButNotItsStatus) {
  for (Index seed = 0; seed < 3 * size_of(family_names); ++seed) {
    Random random(seed);
    const Matrix drawn = draw_samples(random, family_names[seed / 3], 200, 2 + seed % 3);
    const InputMap map(Box::around(drawn), std::vector<double>(drawn.columns(), 1));
    const SampleIndex index(map.apply(drawn).points);
    const Matrix queries = draw_outside_queries(random, index.points());
    const Surroundings surroundings{
        map.extent(), {{Box::everything(index.dimension())}}, map.resolution(map.extent()), {}};
    const auto statuses = [&](bool finds_hull_faces) {
      SparseWeights found;
      std::vector<Deferred> deferred;
      const auto finder = SimplexFinder::make(index, surroundings);
      finder->finds_hull_faces = finds_hull_faces;
      finder->find(OrderedQueries(index, queries), 0, queries.rows(), false, found, deferred);
      std::vector<Status> by_query(queries.rows(), Status::missing_coordinate);
      for (Index row = 0; row < found.rows(); ++row) {
        const Index query = found.queries[row];
        EXPECT_TRUE(std::ranges::equal(found.points.row(row), queries.row(query)));
        by_query[query] = found.status[row];
      }
      return by_query;
    };
    ASSERT_EQ(statuses(false), statuses(true)) << family_names[seed / 3] << ", seed " << seed;
  }
}

TEST(NearFaces, AreSharedOnlyWhereEverySampleIsHeld) {
  Random random(1);
  const Matrix samples = uniform_points(random, 3000, 2);
  const Region known{{{{-infinity, -infinity}, {0.5, infinity}}}};
  const SampleIndex half(select_rows(samples, known.boxes[0].rows_inside(samples)));
  SparseWeights found;
  found.resize(2000, 2, 3);
  found.points = tabulate(found.rows(), 2, [&](Index, Index j) {
    return j == 0 ? uniform(random, 0.3, 0.6) : uniform(random, -0.03, 0);
  });
  std::vector<Index> left = shuffled_rows(random, found.rows());
  share_near_faces(half, {&known}, found, left);
  if (!make_packet_kernel(half, {}, {}, true)) GTEST_SKIP() << "no SIMD";
  EXPECT_LT(size_of(left), found.rows() * 4 / 5);
  for (Index row = 0; row < found.rows(); ++row) {
    if (std::ranges::count(left, row) > 0) continue;
    std::vector<Slot> vertices;
    for (const Slot slot : found.slots_of(row))
      vertices.push_back(known.boxes[0].rows_inside(samples)[half.tree().rows[slot]]);
    const double* query = found.points.row(row).data();
    ASSERT_NO_FATAL_FAILURE(expect_optimal(samples, query, reach_by_brute_force(samples, query),
                                           vertices, found.weights_of(row)));
  }
}

}  // namespace
}  // namespace barynet::testing
