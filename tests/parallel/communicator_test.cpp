#include "barynet/parallel/communicator.hpp"

#include <gtest/gtest.h>

namespace barynet {
namespace {

TEST(Communicator, ExchangeDeliversEachRunToItsRank) {
  const Communicator world(MPI_COMM_WORLD);
  std::vector<int> items;
  std::vector<Index> counts;
  for (int to = 0; to < world.size(); ++to) {
    items.insert(items.end(), to, 10 * world.rank() + to);
    counts.push_back(to);
  }
  Buffer<int> expected;
  for (int from = 0; from < world.size(); ++from) {
    expected.insert(expected.end(), world.rank(), 10 * from + world.rank());
  }
  EXPECT_EQ(world.exchange<int>(items, counts).items, expected);
}

TEST(Communicator, AnErrorOnOneRankReachesAll) {
  const Communicator world(MPI_COMM_WORLD);
  try {
    world.together([&] {
      if (world.rank() == world.size() - 1) throw bad_input("the last rank's row");
    });
    ADD_FAILURE() << "nothing was thrown";
  } catch (const Error& error) {
    EXPECT_EQ(error.fault(), Fault::bad_input);
    EXPECT_STREQ(error.what(), "the last rank's row");
  }
}

TEST(Communicator, SharesCoverCountsPastTwoToThe31) {
  const Index total = (Index{1} << 33) + 5;
  Index next = 0;
  for (int rank = 0; rank < 7; ++rank) {
    const Share share = even_share(total, rank, 7);
    EXPECT_EQ(share.first, next);
    next += share.count;
  }
  EXPECT_EQ(next, total);
}

}  // namespace
}  // namespace barynet
