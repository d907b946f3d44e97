#include "runtime.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <malloc.h>
#include <petscsys.h>

#include <algorithm>
#include <array>
#include <boost/version.hpp>
#include <chrono>
#include <csignal>
#include <thread>

#include "barynet/fit/solver_options.hpp"
#include "barynet/io/hdf5.hpp"
#include "barynet/io/text.hpp"
#include "barynet/mpi/lone_start.hpp"
#include "commands/command.hpp"

namespace barynet {
namespace {

// PETSc's handlers would answer a scheduler's SIGTERM or a closed pipe with a crash report. And
// the program has no solvers but barynet's, so their options need no prefix.
constexpr std::array own_petsc_options = {"-no_signal_handler", unprefixed_option};

volatile std::sig_atomic_t stop_signalled = 0;  // NOLINT: a signal handler can reach nothing else

// Each batch would otherwise get fresh pages, and the kernel's clearing them costs a fifth of a
// run.
void keep_freed_memory() {
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, -1);
}

// OpenBLAS would take every core, whatever --threads says, and its sums would depend on their
// count.
void keep_blas_to_one_thread() {
  void* setter = dlsym(RTLD_DEFAULT, "openblas_set_num_threads");
  if (setter == nullptr || getenv("OPENBLAS_NUM_THREADS") != nullptr) return;
  reinterpret_cast<void (*)(int)>(setter)(1);
}

}  // namespace

Runtime::Runtime(int& count, char**& words) {
  std::signal(SIGXFSZ, SIG_IGN);  // A file size limit then fails the write, and we can clean up.
  std::signal(SIGUSR1, [](int /*number*/) { stop_signalled = 1; });
  keep_freed_memory();
  shorten_lone_start();
  start_hdf5_without_cleanup();
  keep_blas_to_one_thread();
  int provided = 0;
  MPI_Init_thread(&count, &words, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_dup(MPI_COMM_WORLD, &failures_);
  MPI_Comm_rank(failures_, &rank_);
}

void Runtime::require_connected_ranks() const {
  int ranks = 0;
  MPI_Comm_size(failures_, &ranks);
  // Under srun --pty, only the first task runs the shell that this program was typed into.
  if (ranks > 1 || getenv("SLURM_PTY_PORT") != nullptr) return;
  // The nearest launcher comes first, since mpirun may itself have been started by srun.
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    const char* copies = getenv(name);
    if (copies == nullptr) continue;
    if (std::atoi(copies) <= 1) return;
    throw bad_input(fmt::format(
        "{} copies were started, but MPI did not connect them: give srun --mpi=pmix (srun "
        "--mpi=list shows the choices), or use the mpirun of barynet's own MPI. If each copy has "
        "a job of its own, unset {}",
        copies, name));
  }
}

std::vector<std::string> Runtime::start_petsc(const std::vector<std::string>& arguments,
                                              bool output_is_taken) {
  petsc_words_ = {"barynet"};
  petsc_words_.insert(petsc_words_.end(), own_petsc_options.begin(), own_petsc_options.end());
  petsc_words_.insert(petsc_words_.end(), arguments.begin(), arguments.end());
  for (std::string& word : petsc_words_) petsc_pointers_.push_back(word.data());
  petsc_pointers_.push_back(nullptr);
  auto count = static_cast<int>(petsc_words_.size());
  char** words = petsc_pointers_.data();
  if (PetscInitialize(&count, &words, nullptr, nullptr) != 0) {
    throw bad_input("PETSc did not start: check its options");
  }
  if (output_is_taken) PETSC_STDOUT = stderr;
  PetscBool given = PETSC_FALSE;
  (void)PetscOptionsHasName(nullptr, nullptr, unprefixed_option, &given);  // For -options_left
  std::vector<std::string> options;
  for (const auto& [name, value] : petsc_options()) {
    if (std::ranges::count(own_petsc_options, name) > 0) continue;
    options.push_back(value.empty() ? name : fmt::format("{} {}", name, value));
  }
  return options;
}

int Runtime::finish() {
  const bool clean = petsc_words_.empty() || PetscFinalize() == 0;
  MPI_Comm_free(&failures_);
  MPI_Finalize();
  return clean ? 0 : static_cast<int>(Fault::failure);
}

// Higher ranks wait longer, so that one of them speaks and aborts before the rest.
bool Runtime::all_ranks_failed() const {
  using std::chrono::milliseconds;
  const auto deadline =
      std::chrono::steady_clock::now() + milliseconds(3000 + 250 * std::min(rank_, 12));
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibarrier(failures_, &request);
  for (int done = 0; std::chrono::steady_clock::now() < deadline;) {
    MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    if (done != 0) return true;
    std::this_thread::sleep_for(milliseconds(1));
  }
  return false;
}

int Runtime::fail(const Error& error) {
  auto status = static_cast<int>(error.fault());
  const bool all = all_ranks_failed();
  if (!all || rank_ == 0) {
    std::fprintf(stderr, "%s%s\n", error.fault() == Fault::stopped ? "" : "error: ",
                 printable(with_flags(error.what())).c_str());
  }
  if (!all) MPI_Abort(MPI_COMM_WORLD, status);
  MPI_Bcast(&status, 1, MPI_INT, 0, failures_);
  // After a failure PETSc's objects may be in any state, and its finalising could hang.
  if (error.fault() == Fault::failure || error.fault() == Fault::bad_input) petsc_words_.clear();
  static_cast<void>(finish());
  return status;
}

bool stop_was_signalled() { return stop_signalled != 0; }

void release_freed_memory() { malloc_trim(0); }

std::vector<std::pair<std::string, std::string>> library_versions() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  const std::string mpi = text.data();
  return {
      {"mpi", mpi.substr(0, mpi.find_first_of(",\n"))},
      {"petsc",
       fmt::format("{}.{}.{}", PETSC_VERSION_MAJOR, PETSC_VERSION_MINOR, PETSC_VERSION_SUBMINOR)},
      {"hdf5", hdf5_version()},
      {"boost", fmt::format("{}.{}", BOOST_VERSION / 100'000, BOOST_VERSION / 100 % 1000)},
  };
}

}  // namespace barynet
