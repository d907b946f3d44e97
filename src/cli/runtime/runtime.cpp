#include "runtime.hpp"

#include <fmt/format.h>
#include <malloc.h>
#include <petscversion.h>

#include <algorithm>
#include <array>
#include <boost/version.hpp>
#include <chrono>
#include <csignal>
#include <thread>

#include "barynet/core/cores.hpp"
#include "barynet/fit/on_demand.hpp"
#include "barynet/io/hdf5.hpp"
#include "barynet/io/text.hpp"
#include "barynet/mpi/lone_start.hpp"
#include "commands/command.hpp"
#include "usage_meter.hpp"

namespace barynet {
namespace {

volatile std::sig_atomic_t stop_signalled = 0;  // NOLINT: a signal handler can reach nothing else

// Each batch would otherwise get fresh pages, and the kernel's clearing them costs a fifth of a
// run.
void keep_freed_memory() {
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, -1);
}

// OpenBLAS would take every core, whatever --threads says, and its sums would depend on their
// count.
void keep_blas_to_one_thread() { setenv("OPENBLAS_NUM_THREADS", "1", 0); }

}  // namespace

Runtime::Runtime() {
  std::signal(SIGXFSZ, SIG_IGN);  // A file size limit then fails the write, and we can clean up.
  std::signal(SIGUSR1, [](int /*number*/) { stop_signalled = 1; });
  keep_freed_memory();
  start_hdf5_without_cleanup();
  keep_blas_to_one_thread();
  if (has_launcher()) start_mpi();
}

Ranks Runtime::world() const { return has_mpi() ? Ranks(MPI_COMM_WORLD) : Ranks(); }

void Runtime::start_mpi() {
  shorten_lone_start();
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_dup(MPI_COMM_WORLD, &failures_);
  MPI_Comm_rank(failures_, &rank_);
}

void Runtime::require_connected_ranks() const {
  int ranks = 1;
  if (has_mpi()) MPI_Comm_size(failures_, &ranks);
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

std::vector<std::string> Runtime::start_solvers(const std::vector<std::string>& arguments,
                                                bool output_is_taken) {
  std::vector<std::string> options;
  if (has_mpi() || !arguments.empty() || petsc_has_ambient_options()) {
    if (!has_mpi()) start_mpi();
    for (const auto& [name, value] : start_petsc(arguments, output_is_taken)) {
      options.push_back(value.empty() ? name : fmt::format("{} {}", name, value));
    }
  }
  begin_compute_time();
  return options;
}

void Runtime::stop_mpi() {
  if (!has_mpi()) return;
  MPI_Comm_free(&failures_);
  MPI_Finalize();
}

int Runtime::finish() {
  const bool clean = stop_petsc();
  stop_mpi();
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
  const bool all = !has_mpi() || all_ranks_failed();
  if (!all || rank_ == 0) {
    std::fprintf(stderr, "%s%s\n", error.fault() == Fault::stopped ? "" : "error: ",
                 printable(with_flags(error.what())).c_str());
  }
  if (!all) MPI_Abort(MPI_COMM_WORLD, status);
  if (has_mpi()) MPI_Bcast(&status, 1, MPI_INT, 0, failures_);
  // After a failure PETSc's objects may be in any state, and its finalising could hang.
  if (error.fault() != Fault::failure && error.fault() != Fault::bad_input) (void)stop_petsc();
  stop_mpi();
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
