#pragma once

#include <algorithm>
#include <cassert>

#include "barynet/core/buffer.hpp"

namespace barynet {

/// While it lives, the calling thread's work may use this many threads, itself included. Outside
/// any scope that is one. Helpers start when work first needs them and end with the thread's
/// outermost scope, so each of the user's threads has its own.
class ThreadScope {
 public:
  explicit ThreadScope(int threads);
  ThreadScope(const ThreadScope&) = delete;
  ThreadScope& operator=(const ThreadScope&) = delete;
  ~ThreadScope();

 private:
  int outer_threads_;
};

/// How many workers a `parallel_for` called from here may have. Inside a task, one.
[[nodiscard]] int thread_count();

namespace detail {
using TaskCall = void (*)(const void* task, Index number, int worker);
void run_tasks(Index count, TaskCall call, const void* task);
}  // namespace detail

/// Calls `task(number, worker)` for each number in [0, count), and returns when all are done.
/// Tasks begin in ascending order. `worker` is below `thread_count()`, the caller is worker 0, and
/// a worker runs one task at a time. No task may call MPI.
///
/// Once a task throws, no more begin, and the caller gets the lowest-numbered task's exception.
template <class Task>
void parallel_for(Index count, const Task& task) {
  const detail::TaskCall call = [](const void* erased, Index number, int worker) {
    (*static_cast<const Task*>(erased))(number, worker);
  };
  detail::run_tasks(count, call, &task);
}

/// Workers that write to objects so aligned do not slow each other.
inline constexpr std::size_t cache_line = 64;

/// The grain of a pass that does a few operations on each row.
inline constexpr Index streaming_grain = Index{1} << 15;

/// Cuts [0, count) into nearly equal ranges for `parallel_for`: only one if there is one thread,
/// and none shorter than `grain` unless it is the only one. A grain should be about 50 µs of work,
/// which is what waking a helper takes.
class Ranges {
 public:
  Ranges(Index count, Index grain) : count_(count) {
    assert(count >= 0 && grain > 0);
    const int threads = count < 2 * grain ? 1 : thread_count();
    if (threads > 1) size_ = std::min(count / grain, ranges_per_thread * threads);
  }

  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] Index first(Index range) const { return count_ * range / size_; }
  [[nodiscard]] Index last(Index range) const { return first(range + 1); }

  /// Calls `task(range, first, last)` for each, in parallel.
  template <class Task>
  void for_each(const Task& task) const {
    parallel_for(size_, [&](Index range, int) { task(range, first(range), last(range)); });
  }

 private:
  /// A thread that falls behind then delays the rest by at most an eighth of its share.
  static constexpr Index ranges_per_thread = 8;
  Index count_;
  Index size_ = 1;
};

/// Calls `task(first, last)` on each of `Ranges(count, grain)`, in parallel.
template <class Task>
void parallel_ranges(Index count, Index grain, const Task& task) {
  Ranges(count, grain).for_each([&](Index, Index first, Index last) { task(first, last); });
}

}  // namespace barynet
