#include <gtest/gtest.h>

#include "barynet/core/threads.hpp"
#include "barynet/geometry/cone.hpp"
#include "barynet/geometry/input_map.hpp"
#include "barynet/geometry/simplex_finder.hpp"
#include "index/run_sort.hpp"
#include "support/families.hpp"

namespace barynet::testing {
namespace {

template <class Values>
std::string bytes_of(const Values& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(values[0])};
}

std::string bytes_of(const KdTree& tree) {
  return bytes_of(tree.points.flat()) + bytes_of(tree.rows) + bytes_of(tree.repeats) +
         bytes_of(tree.nodes) + bytes_of(tree.corners);
}

bool is_same_on_any_threads(const std::function<std::string()>& work) {
  const std::string alone = work();
  return std::ranges::all_of(std::array{2, 5}, [&](int threads) {
    const ThreadScope scope(threads);
    return work() == alone;
  });
}

TEST(Threaded, TreesAreThoseOfOneThread) {
  Random random(1);
  Index trial = 0;
  for (const std::string_view family : family_names) {
    const Index d = 1 + trial++ % 5;
    Matrix points = draw_samples(random, family, 70000, d);
    // An outlier puts all the others in one cell of the first sort.
    if (trial % 3 == 0) points.append(Matrix(1, d, 1e9).flat());
    EXPECT_TRUE(is_same_on_any_threads([&] {
      return bytes_of(build_search_tree(points)) + bytes_of(sort_spatially(points, 100));
    })) << family;
  }
  const Matrix equal(70000, 2, 0.5);
  EXPECT_TRUE(is_same_on_any_threads([&] { return bytes_of(build_search_tree(equal)); }));
}

TEST(Threaded, SoAreRunsBoxesAndImages) {
  Random random(2);
  for (const Index d : {2, 3}) {
    const Index side = d == 2 ? 401 : 53;
    Matrix points = stacked(lattice_points(side, d), uniform_points(random, 999, d, -1, 2));
    EXPECT_TRUE(is_same_on_any_threads(
        [&] { return bytes_of(sort_in_runs(points, std::pow(side, -2), 128)); }));
    const auto mapped = [&] {
      const Box box = Box::around(points);
      const InputMap::Image image = InputMap(box, std::vector<double>(d, 3)).apply(points);
      return bytes_of(box.lower) + bytes_of(box.upper) + bytes_of(image.points.flat()) +
             bytes_of(image.status);
    };
    EXPECT_TRUE(is_same_on_any_threads(mapped));
    points(100000, 1) = missing;
    EXPECT_TRUE(is_same_on_any_threads(mapped));
  }
}

TEST(Threaded, SoAreNeighbours) {
  Random random(3);
  for (const Index d : {2, 3, 9}) {
    const SampleIndex index(draw_samples(random, "lattice subset", 600, d));
    const Matrix queries = draw_queries(random, index.points(), 700);
    const Matrix rays = tabulate(queries.rows(), Cone::width(d), [&](Index i, Index j) {
      return j < d ? queries(i, j) : j == d ? -1 : j == d + 1 + i % d ? 1 : 0;
    });
    EXPECT_TRUE(is_same_on_any_threads([&] {
      std::vector<Slot> ahead;
      for (const auto& entry : cone_neighbours(index, rays)) ahead.push_back(entry.slot);
      return bytes_of(index.nearest(queries, 3).slots) +
             bytes_of(index.nearest(queries, 12).slots) + bytes_of(ahead);
    })) << d;
  }
}

TEST(Threaded, FindersShareAnIndexAndTheirQueries) {
  Random random(4);
  for (const Index d : {1, 2, 3, 5, 9}) {
    const SampleIndex index(uniform_points(random, 300, d));
    const Box extent = Box::around(index.points());
    const std::vector<double> rounding(d, 0x1p-50);
    const Surroundings surroundings{extent, {{Box::everything(d)}}, {rounding, rounding}, {}};
    constexpr Index pieces = 20;
    const Index piece = d <= 3 ? 400 : 20;
    const Matrix queries = uniform_points(random, pieces * piece, d, -0.1, 1.1);
    const OrderedQueries ordered(index, queries);
    const auto interpolate = [&](int threads) {
      const ThreadScope scope(threads);
      std::vector<std::unique_ptr<SimplexFinder>> finders(threads);
      std::vector<double> values(queries.rows(), 0);
      parallel_for(pieces, [&](Index task, int worker) {
        if (!finders[worker]) finders[worker] = SimplexFinder::make(index, surroundings);
        SparseWeights found;
        std::vector<Deferred> deferred;
        finders[worker]->find(ordered, task * piece, piece, false, found, deferred);
        EXPECT_EQ(found.rows(), piece);
        for (Index k = 0; k < size_of(found.slots); ++k)
          values[found.queries[k / found.width]] += found.weights[k] * std::sin(found.slots[k]);
      });
      return values;
    };
    const std::vector<double> alone = interpolate(1);
    const std::vector<double> together = interpolate(4);
    for (Index i = 0; i < queries.rows(); ++i) ASSERT_NEAR(together[i], alone[i], 1e-12) << d;
  }
}

}  // namespace
}  // namespace barynet::testing
