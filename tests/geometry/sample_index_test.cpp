#include "barynet/geometry/sample_index.hpp"

#include <gtest/gtest.h>

#include <set>

#include "support/families.hpp"

namespace barynet::testing {
namespace {

using Point = std::vector<double>;

TEST(SampleIndex, KeepsEachDistinctPointOnceWithAllItsRows) {
  Random random(1);
  for (const Index d : {1, 2, 3, 7}) {
    Matrix points = draw_samples(random, "lattice subset", 3000, d);
    points.append(Matrix(100, d, -0.0).flat());
    std::set<Point> distinct;
    for (Index i = 0; i < points.rows(); ++i)
      distinct.emplace(points.row(i).begin(), points.row(i).end());

    const SampleIndex index(points);
    ASSERT_EQ(index.held(), size_of(distinct));
    std::set<Index> rows;
    for (Slot slot = 0; slot < index.held(); ++slot) {
      std::vector<Index> own{index.tree().rows[slot]};
      for (const auto repeat : index.tree().repeats_of(slot)) own.push_back(repeat.row);
      for (const Index row : own)
        EXPECT_TRUE(std::ranges::equal(points.row(row), index.points().row(slot)));
      rows.insert(own.begin(), own.end());
    }
    EXPECT_EQ(size_of(rows), points.rows());
  }
}

void expect_brute_force_neighbours(const SampleIndex& index, MatrixView queries, Index count) {
  const Index d = index.dimension();
  const Neighbours found = index.nearest(queries, count);
  ASSERT_EQ(found.width, std::min(count, index.held()));
  for (Index i = 0; i < queries.rows(); ++i) {
    std::vector<std::pair<double, Point>> all;
    for (Slot slot = 0; slot < index.held(); ++slot) {
      const double* x = index.point(slot);
      all.emplace_back(squared_distance(x, queries.row(i).data(), d), Point(x, x + d));
    }
    std::ranges::partial_sort(all, all.begin() + found.width);
    for (Index k = 0; k < found.width; ++k) {
      ASSERT_TRUE(std::ranges::equal(index.points().row(found.of(i)[k]), all[k].second));
      ASSERT_EQ(found.distances_of(i)[k], all[k].first);
    }
  }
}

TEST(SampleIndex, NeighboursEqualBruteForceWithTiesByCoordinates) {
  Random random(2);
  for (const std::string_view family : family_names) {
    for (const Index d : {1, 2, 3, 4, 5, 12}) {
      SCOPED_TRACE(::testing::Message() << family << ", d = " << d);
      const SampleIndex index(draw_samples(random, family, 400, d));
      expect_brute_force_neighbours(index, draw_queries(random, index.points(), 16),
                                    d == 3 ? 120 : 9);
      // The samples' own order lets packets share their walks.
      if (d <= 4) expect_brute_force_neighbours(index, index.points(), 8 + pick(random, 16));
    }
  }
}

TEST(Box, PartsRowsAsItsOwnTestDoes) {
  Random random(3);
  for (const Index d : {1, 2, 3, 5}) {
    for (const Index count : {0, 7, 512, 1500}) {
      const Matrix points =
          tabulate(count, d, [&](Index, Index) { return static_cast<double>(pick(random, 8)); });
      const Box box{Point(d, 1), Point(d, 6)};
      std::array<Buffer<std::uint32_t>, 2> expected;
      for (Index i = 0; i < count; ++i) expected[box.contains(points.row(i).data())].push_back(i);
      EXPECT_EQ(box.rows_outside(points), expected[0]);
      EXPECT_EQ(box.rows_inside(points), expected[1]);
    }
  }
}

}  // namespace
}  // namespace barynet::testing
