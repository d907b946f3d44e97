#include "call.hpp"

namespace barynet::python {
namespace {

// Taking the GIL can mean a wait of 5 ms, and this is still too short for a person to notice.
constexpr std::chrono::milliseconds poll_interval{100};

thread_local Call* current = nullptr;

}  // namespace

// PETSc calls the reporter too, and no exception may cross it. So what Python raises is kept.
template <class Action>
void Call::in_python(const Action& action) {
  if (raised_) return;
  const py::gil_scoped_acquire held;
  try {
    action();
  } catch (const py::error_already_set&) {
    raised_ = std::current_exception();
  }
}

class Call::Relay final : public Reporter {
 public:
  void note(std::string_view message) override {
    const Run& run = current->run_;
    if (!run.note.is_none()) current->in_python([&] { run.note(message); });
  }

  void phase(std::string_view name) override {
    if (!current->run_.progress.is_none()) current->phase_ = name;
  }

  void progress(Index done, Index total) override {
    Call& call = *current;
    if (call.run_.progress.is_none() || !is_due(call.last_progress_)) return;
    call.in_python([&] { call.run_.progress(call.phase_, done, total); });
  }

  bool is_cancelled() override {
    if (is_due(current->last_poll_)) {
      current->in_python([] {
        if (PyErr_CheckSignals() != 0) throw py::error_already_set();
      });
    }
    return current->raised_ != nullptr;
  }

 private:
  static bool is_due(Clock::time_point& last) {
    const Clock::time_point now = Clock::now();
    if (now - last < poll_interval) return false;
    last = now;
    return true;
  }
};

Reporter& Call::reporter() {
  static Relay relay;
  return relay;
}

void Call::back(const std::function<void()>& action) {
  current->in_python(action);
  if (current->raised_) throw Error(Fault::stopped, "Python raised an exception");
}

Call::Call(const Run& run) : run_(run), outer_(std::exchange(current, this)) {}

Call::~Call() { current = outer_; }

void Call::rethrow_raised() const {
  if (raised_) std::rethrow_exception(raised_);
}

}  // namespace barynet::python
