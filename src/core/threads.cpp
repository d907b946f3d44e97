#include "barynet/core/threads.hpp"

#include <unistd.h>

#include <atomic>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>

namespace barynet {
namespace {

class Team;

struct ThreadState {
  int threads = 0;  ///< None outside any scope
  bool in_task = false;
  Team* team = nullptr;  ///< Owned by the outermost scope
};
thread_local ThreadState this_thread;

/// The tasks of one `parallel_for`.
class Job {
 public:
  Job(Index count, detail::TaskCall call, const void* task)
      : count_(count), call_(call), task_(task), failed_(count) {}

  /// Takes tasks until none is left.
  void work(int worker) noexcept {
    const bool was_in_task = std::exchange(this_thread.in_task, true);
    for (Index number = next_++; number < count_; number = next_++) {
      try {
        call_(task_, number, worker);
      } catch (...) {
        next_ = count_;
        const std::lock_guard lock(failure_mutex_);
        if (number < failed_) failed_ = number, failure_ = std::current_exception();
      }
    }
    this_thread.in_task = was_in_task;
  }

  void rethrow_failure() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  Index count_;
  detail::TaskCall call_;
  const void* task_;
  std::atomic<Index> next_ = 0;
  std::mutex failure_mutex_;
  Index failed_;
  std::exception_ptr failure_;
};

/// One thread's helpers. They sleep between jobs, and leave the cores to other ranks.
class Team {
 public:
  ~Team() {
    {
      const std::lock_guard lock(mutex_);
      disbanded_ = true;
    }
    posted_.notify_all();
    for (std::thread& helper : helpers_) helper.join();
  }

  /// A forked child has this memory but not these threads, and can neither use nor end them.
  [[nodiscard]] bool is_inherited() const { return process_ != getpid(); }

  void run(Job& job, int workers) {
    hire(workers - 1);
    std::unique_lock lock(mutex_);
    job_ = &job;
    workers_ = workers;
    joined_ = 1;
    lock.unlock();
    for (int worker = 1; worker < workers; ++worker) posted_.notify_one();
    job.work(0);
    lock.lock();
    workers_ = 0;  // A helper that has not woken yet is not waited for.
    finished_.wait(lock, [&] { return busy_ == 0; });
  }

 private:
  void hire(int helpers) {
    try {
      while (size_of(helpers_) < helpers) helpers_.emplace_back([this] { help(); });
    } catch (const std::system_error&) {
      // The system allows no more threads. Fewer give the same results.
    }
  }

  void help() {
    std::unique_lock lock(mutex_);
    while (true) {
      posted_.wait(lock, [&] { return disbanded_ || joined_ < workers_; });
      if (disbanded_) return;
      const int worker = joined_++;
      ++busy_;
      lock.unlock();
      job_->work(worker);
      lock.lock();
      workers_ = 0;  // No task is left.
      if (--busy_ == 0) finished_.notify_one();
    }
  }

  pid_t process_ = getpid();
  std::vector<std::thread> helpers_;
  std::mutex mutex_;
  std::condition_variable posted_;
  std::condition_variable finished_;
  Job* job_ = nullptr;
  int workers_ = 0;  // How many may join the job
  int joined_ = 0;
  int busy_ = 0;
  bool disbanded_ = false;
};

Team*& own_team() {
  if (this_thread.team != nullptr && this_thread.team->is_inherited()) this_thread.team = nullptr;
  return this_thread.team;
}

}  // namespace

ThreadScope::ThreadScope(int threads)
    : outer_threads_(std::exchange(this_thread.threads, threads)) {
  assert(threads >= 1);
}

ThreadScope::~ThreadScope() {
  this_thread.threads = outer_threads_;
  if (outer_threads_ == 0) delete std::exchange(own_team(), nullptr);
}

int thread_count() { return this_thread.in_task ? 1 : std::max(1, this_thread.threads); }

void detail::run_tasks(Index count, TaskCall call, const void* task) {
  Job job(count, call, task);
  const auto workers = static_cast<int>(std::min<Index>(thread_count(), count));
  if (workers > 1) {
    Team*& team = own_team();
    if (team == nullptr) team = new Team;
    team->run(job, workers);
  } else {
    job.work(0);
  }
  job.rethrow_failure();
}

}  // namespace barynet
