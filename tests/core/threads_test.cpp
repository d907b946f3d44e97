#include "barynet/core/threads.hpp"

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <latch>
#include <set>
#include <thread>

namespace barynet::testing {
namespace {

/// Returns only if that many tasks run at once.
std::vector<std::thread::id> threads_by_worker(int threads) {
  std::vector<std::thread::id> ids(threads);
  std::latch all_here(threads);
  parallel_for(threads, [&](Index, int worker) {
    ids.at(worker) = std::this_thread::get_id();
    all_here.arrive_and_wait();
  });
  return ids;
}

bool runs_each_task_once(Index count) {
  std::vector<int> runs(count);
  std::vector<Index> by_worker(thread_count());
  parallel_for(count, [&](Index task, int worker) { ++runs.at(task), ++by_worker.at(worker); });
  for (const Index done : by_worker) count -= done;
  return count == 0 && std::ranges::count(runs, 1) == size_of(runs);
}

TEST(Threads, ScopesNestAndDefaultToOne) {
  EXPECT_EQ(thread_count(), 1);
  {
    const ThreadScope outer(4);
    EXPECT_TRUE(runs_each_task_once(100));
    {
      const ThreadScope inner(2);
      EXPECT_EQ(thread_count(), 2);
      for (Index count = 0; count < 300; ++count) ASSERT_TRUE(runs_each_task_once(count));
    }
    EXPECT_EQ(thread_count(), 4);
    std::thread([] { EXPECT_EQ(thread_count(), 1); }).join();
  }
  EXPECT_EQ(thread_count(), 1);
}

TEST(Threads, WorkersAreDistinctThreadsAndTheCallerIsTheFirst) {
  const ThreadScope scope(5);
  const auto ids = threads_by_worker(5);
  EXPECT_EQ(std::set(ids.begin(), ids.end()).size(), 5);
  EXPECT_EQ(ids[0], std::this_thread::get_id());
}

TEST(Threads, NestedCallsStayOnTheirThread) {
  const ThreadScope scope(3);
  parallel_for(6, [](Index, int) {
    const ThreadScope ignored(3);
    EXPECT_EQ(thread_count(), 1);
    parallel_for(4, [outer = std::this_thread::get_id()](Index, int worker) {
      EXPECT_EQ(worker, 0);
      EXPECT_EQ(std::this_thread::get_id(), outer);
    });
  });
}

TEST(Threads, TheLowestFailureReachesTheCaller) {
  const ThreadScope scope(4);
  std::latch all_here(4);
  std::atomic<int> begun = 0;
  Index caught = -1;
  try {
    parallel_for(1000, [&](Index task, int) {
      ++begun;
      all_here.arrive_and_wait();
      throw task;
    });
  } catch (const Index task) {
    caught = task;
  }
  EXPECT_EQ(caught, 0);
  EXPECT_EQ(begun, 4);
  EXPECT_TRUE(runs_each_task_once(100));
}

TEST(Threads, EachOfTheUsersThreadsHasItsOwnHelpers) {
  std::vector<std::jthread> users;
  for (int threads = 1; threads <= 4; ++threads) {
    users.emplace_back([threads] {
      const ThreadScope scope(threads);
      threads_by_worker(threads);
      for (Index count = 0; count < 100; ++count) EXPECT_TRUE(runs_each_task_once(count));
    });
  }
}

TEST(Threads, AForkedChildStartsItsOwnHelpers) {
#ifdef __SANITIZE_THREAD__
  GTEST_SKIP() << "ThreadSanitizer cannot start threads in the child of a threaded process";
#endif
  pid_t child = 0;
  bool works = false;
  {
    const ThreadScope scope(3);
    threads_by_worker(3);
    child = fork();
    threads_by_worker(3);
    works = runs_each_task_once(100);
  }
  if (child == 0) _exit(works ? 0 : 1);
  int status = -1;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
}

TEST(Threads, RangesCoverEverythingAndRespectTheGrain) {
  for (const int threads : {1, 3}) {
    const ThreadScope scope(threads);
    for (const Index count : {0, 1, 19, 20, 21, 1000}) {
      EXPECT_EQ(Ranges(count, 10).size() > 1, threads > 1 && count >= 20);
      std::vector<int> visits(count);
      parallel_ranges(count, 10, [&](Index first, Index last) {
        EXPECT_GE(last - first, std::min<Index>(count, 10));
        for (Index i = first; i < last; ++i) ++visits.at(i);
      });
      EXPECT_EQ(std::ranges::count(visits, 1), count);
    }
  }
}

}  // namespace
}  // namespace barynet::testing
