#pragma once

#include <pybind11/pybind11.h>

#include <chrono>
#include <exception>
#include <functional>
#include <string>

#include "barynet/core/cancellation.hpp"
#include "barynet/core/error.hpp"
#include "barynet/core/reporter.hpp"
#include "barynet/core/threads.hpp"
#include "barynet/parallel/ranks.hpp"

namespace barynet::python {

namespace py = pybind11;

/// Where and how calls run: the keywords that belong to a run and not to a model.
struct Run {
  Ranks ranks;
  int threads = 1;
  py::object progress;  ///< None, or called with a phase, the steps done and their total
  py::object note;      ///< None, or called with each note
};

/// One call from Python into the library. It relays what the library reports, and stops the work
/// if a signal's handler or a callback raises.
class Call {
 public:
  /// The reporter to give the library. It speaks to the call that its thread is in, so threads
  /// can share a model.
  [[nodiscard]] static Reporter& reporter();

  /// Returns `work()`, which runs without the GIL.
  template <class Work>
  static auto make(const Run& run, const Work& work) {
    Call call(run);
    try {
      auto result = [&] {
        const py::gil_scoped_release released;
        const ThreadScope threads(run.threads);
        const CancellationScope cancellation(reporter());
        return work();
      }();
      call.rethrow_raised();
      return result;
    } catch (const Error&) {
      call.rethrow_raised();
      throw;
    }
  }

  /// Calls Python from within the work, which stops if that raises.
  static void back(const std::function<void()>& action);

  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

 private:
  class Relay;
  using Clock = std::chrono::steady_clock;

  explicit Call(const Run& run);
  ~Call();

  template <class Action>
  void in_python(const Action& action);
  void rethrow_raised() const;

  const Run& run_;
  Call* outer_;
  std::string phase_;
  Clock::time_point last_poll_ = Clock::now();
  Clock::time_point last_progress_ = last_poll_;
  std::exception_ptr raised_;
};

}  // namespace barynet::python
