#include <gtest/gtest.h>

#include "barynet/parallel/distributed_samples.hpp"
#include "support/point_sets.hpp"

namespace barynet::testing {
namespace {

MatrixView share_of(const Communicator& world, MatrixView all) {
  const Share share = even_share(all.rows(), world.rank(), world.size());
  return all.slice(share.first, share.count);
}

TEST(Cells, EachPointLiesInItsOwnersCellAndTheCostIsShared) {
  const Communicator world(MPI_COMM_WORLD);
  Random random(1);
  for (const Index d : {1, 2, 5}) {
    const Matrix points = uniform_points(random, 3001, d);
    const Matrix items = tabulate(points.rows(), d + 1, [&](Index i, Index j) {
      return j < d ? points(i, j) : 1 + 9 * points(i, 0);
    });
    const Cells cells(world, items);
    const Buffer<int> owners = cells.owners(points);
    std::vector<double> costs(world.size());
    for (Index i = 0; i < points.rows(); ++i) {
      ASSERT_TRUE(cells.cell(owners[i]).contains(points.row(i).data()));
      costs[owners[i]] += items(i, d);
    }
    EXPECT_LT(std::ranges::max(costs) - std::ranges::min(costs), 30);
  }
}

TEST(Route, RowsArriveInOrderAndRepliesReturn) {
  const Communicator world(MPI_COMM_WORLD);
  Random random(2 + world.rank());
  for (const Index count : {0, 1, 7, 20'001}) {
    std::vector<int> ranks;
    std::vector<Index> rows;
    for (Index i = 0; i < count * (1 + world.rank()); ++i) {
      ranks.push_back(static_cast<int>(pick(random, world.size())));
      rows.insert(rows.end(), {(Index{world.rank()} << 32) + i, ranks.back()});
    }
    const Route route(world, ranks);
    const Buffer<Index> arrived = route.forward<Index>(rows, 2);
    for (Index i = 0; i < route.arrivals(); ++i) {
      ASSERT_EQ(arrived[2 * i + 1], world.rank());
      ASSERT_TRUE(i == 0 || arrived[2 * i - 2] < arrived[2 * i]);
    }
    EXPECT_TRUE(std::ranges::equal(route.backward(arrived, 2, size_of(ranks), Index{-1}), rows));
  }
}

TEST(DistributedSamples, CrowdedQueriesAreSharedAndSoAreTheSamples) {
  const Communicator world(MPI_COMM_WORLD);
  Random random(3);
  const Matrix points = uniform_points(random, 40'000, 2);
  const Matrix queries = uniform_points(random, 8000, 2, 0.6, 0.7);
  const DistributedSamples samples(world, Matrix(share_of(world, points)), std::vector{1.0, 1.0},
                                   {share_of(world, queries), 1'000'000});
  EXPECT_LT(samples.index().held(), 1.5 * 40'000 / world.size());
  const Route route = samples.route(samples.map().apply(share_of(world, queries)));
  EXPECT_LT(route.arrivals(), 1.1 * 8000 / world.size());
}

TEST(DistributedSamples, ARankHoldsJustTheSamplesInItsKnownRegion) {
  const Communicator world(MPI_COMM_WORLD);
  Random random(4);
  for (const Index d : {1, 2, 3, 4}) {
    for (const double reach : {0.05, 0.3, 1.0}) {
      const Matrix points = uniform_points(random, 3000, d);
      const Matrix queries = uniform_points(random, 500, d, 0, reach);
      const DistributedSamples samples(world, Matrix(share_of(world, points)),
                                       std::vector<double>(d, 1),
                                       {share_of(world, queries), 100'000});
      const Matrix mapped = samples.map().apply(points).points;
      const Neighbours nearest = samples.index().nearest(mapped, 1);
      for (Index i = 0; i < mapped.rows(); ++i) {
        ASSERT_EQ(samples.surroundings().known.contains(mapped.row(i).data()),
                  nearest.squared_distances[i] == 0);
      }
    }
  }
}

}  // namespace
}  // namespace barynet::testing
