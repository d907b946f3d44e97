#include "fit_library.hpp"

#include <petscsys.h>
#include <unistd.h>

#include <cstdlib>
#include <mutex>

#include "barynet/core/cancellation.hpp"
#include "barynet/core/threads.hpp"
#include "barynet/mpi/lone_start.hpp"

namespace barynet {
namespace {

/// Keeps nothing, but stops TAO between its iterations if the call is cancelled.
class Stopper final : public Checkpoint {
 public:
  explicit Stopper(const Communicator& ranks) : ranks_(ranks) {}

  Request request() override {
    return ranks_.any(CancellationScope::reporter().is_cancelled()) ? Request::stop : Request::none;
  }
  void save(const Arrays& /*arrays*/) override {}
  [[nodiscard]] Index length(const std::string& /*name*/) const override { return 0; }
  [[nodiscard]] Buffer<double> read(const std::string& /*name*/, Share /*part*/) const override {
    return {};
  }

 private:
  const Communicator& ranks_;
};

bool mpi_is_running() {
  int started = 0;
  int stopped = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&stopped);
  if (stopped != 0) throw failure("MPI has stopped, and fewer channels need it");
  return started != 0;
}

void start_mpi() {
  // Starting sets variables that would mislead an mpirun among this process's children.
  std::vector<std::string> before;
  for (char** entry = environ; *entry != nullptr; ++entry) before.emplace_back(*entry);
  shorten_lone_start();
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
  std::vector<std::string> added;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (std::ranges::count(before, *entry) == 0) added.emplace_back(*entry);
  }
  for (const std::string& entry : added) unsetenv(entry.substr(0, entry.find('=')).c_str());

  static const pid_t starter = getpid();
  std::atexit([] {
    int stopped = 0;
    MPI_Finalized(&stopped);
    if (stopped == 0 && getpid() == starter) MPI_Finalize();
  });
}

void start_petsc() {
  if (!mpi_is_running()) start_mpi();
  if (can_fit_channels()) return;
  // Starting is collective over this communicator, and other ranks may not be fitting.
  PETSC_COMM_WORLD = MPI_COMM_SELF;
  if (PetscOptionsSetValue(nullptr, "-no_signal_handler", nullptr) != 0 ||
      PetscInitializeNoArguments() != 0) {
    throw failure("PETSc did not start: check PETSC_OPTIONS");
  }
}

}  // namespace
}  // namespace barynet

void barynet_fit_channels(const barynet::Communicator& communicator, barynet::MatrixView given,
                          barynet::Reporter& reporter, const barynet::ModelOptions& options,
                          std::vector<barynet::TargetGroup>& groups, int threads,
                          barynet::Reporter& canceller) {
  static std::mutex one_at_a_time;  // PETSc is not thread-safe.
  const std::lock_guard lock(one_at_a_time);
  barynet::start_petsc();
  const barynet::ThreadScope scope(threads);
  const barynet::CancellationScope cancellation(canceller);
  barynet::Stopper stopper(communicator);
  barynet::fit_channels(communicator, given, reporter, &stopper, options, groups);
}
