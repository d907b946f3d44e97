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

// Needs 2.2 GB on each of two ranks: run it with --gtest_also_run_disabled_tests.
TEST(Communicator, DISABLED_OneMessagePassesTwoToThe31Bytes) {
  const Communicator world(MPI_COMM_WORLD);
  const Index count = (Index{1} << 28) + 5;
  Buffer<Index> items(world.rank() == 0 ? count : 0);
  std::iota(items.begin(), items.end(), 0);
  std::vector<Index> counts(world.size(), 0);
  counts.back() = size_of(items);
  const Buffer<Index> arrived = world.exchange<Index>(items, counts).items;
  ASSERT_EQ(size_of(arrived), world.rank() == world.size() - 1 ? count : 0);
  Index wrong = 0;
  for (Index i = 0; i < size_of(arrived); ++i) wrong += arrived[i] != i ? 1 : 0;
  EXPECT_EQ(wrong, 0);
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
