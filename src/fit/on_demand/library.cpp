#include "library.hpp"

#include <petscsys.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <mutex>

#include "barynet/core/cancellation.hpp"
#include "barynet/core/threads.hpp"
#include "barynet/mpi/lone_start.hpp"

namespace barynet {
namespace {

// PETSc's handlers would answer a scheduler's SIGTERM or a closed pipe with a crash report.
constexpr const char* no_signal_handler = "-no_signal_handler";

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

/// Starts PETSc for this process alone, since other ranks may not be fitting.
void start_alone() {
  if (!mpi_is_running()) start_mpi();
  if (can_fit_channels()) return;
  PETSC_COMM_WORLD = MPI_COMM_SELF;
  if (PetscOptionsSetValue(nullptr, no_signal_handler, nullptr) != 0 ||
      PetscInitializeNoArguments() != 0) {
    throw failure("PETSc did not start: check PETSC_OPTIONS");
  }
}

std::vector<PetscOption> start_together(const std::vector<std::string>& arguments,
                                        bool output_is_taken) {
  // The program has no solvers but barynet's, so their options need no prefix.
  constexpr std::array own = {no_signal_handler, unprefixed_option};
  static std::vector<std::string> words = {"barynet"};  // PETSc keeps both lists.
  static std::vector<char*> pointers;
  words.insert(words.end(), own.begin(), own.end());
  words.insert(words.end(), arguments.begin(), arguments.end());
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  auto count = static_cast<int>(words.size());
  char** first = pointers.data();
  if (PetscInitialize(&count, &first, nullptr, nullptr) != 0) {
    throw bad_input("PETSc did not start: check its options");
  }
  if (output_is_taken) PETSC_STDOUT = stderr;
  PetscBool given = PETSC_FALSE;
  (void)PetscOptionsHasName(nullptr, nullptr, unprefixed_option, &given);  // For -options_left
  std::vector<PetscOption> options = petsc_options();
  std::erase_if(options, [&](const auto& option) { return std::ranges::count(own, option.name); });
  return options;
}

void start_and_fit(CallerScopes scopes, const Communicator& communicator, MatrixView given,
                   Reporter& reporter, Checkpoint* checkpoint, const ModelOptions& options,
                   std::vector<TargetGroup>& groups) {
  static std::mutex one_at_a_time;  // PETSc is not thread-safe.
  const std::lock_guard lock(one_at_a_time);
  start_alone();
  const ThreadScope threads(scopes.threads);
  const CancellationScope cancellation(scopes.canceller);
  fit_channels(communicator, given, reporter, checkpoint, options, groups);
}

}  // namespace
}  // namespace barynet

const barynet::FitLibrary barynet_fit_library = {barynet::start_together,
                                                 [] { return PetscFinalize() == 0; },
                                                 barynet::train_gains, barynet::start_and_fit};
