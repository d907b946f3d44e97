#pragma once

#include <mpi.h>

#include <string>
#include <vector>

#include "barynet/core/error.hpp"
#include "barynet/parallel/ranks.hpp"

namespace barynet {

/// Starts MPI and PETSc for the program, and ends the job. Starting them takes longer than a small
/// job, so a run with no launcher and no PETSc option leaves that to whatever fits fewer channels.
class Runtime {
 public:
  Runtime();

  [[nodiscard]] Ranks world() const;
  /// Refuses to be one of several copies that would each do the whole job.
  void require_connected_ranks() const;
  /// Returns PETSc's options from all sources, each with its value. PETSc prints to standard
  /// output, unless a result is going there. It may change `world`. Collective.
  [[nodiscard]] std::vector<std::string> start_solvers(const std::vector<std::string>& arguments,
                                                       bool output_is_taken);
  /// These stop the libraries and return the exit status.
  [[nodiscard]] int finish();
  /// Prints the error once. If other ranks do not fail too, it aborts them.
  [[nodiscard]] int fail(const Error& error);

 private:
  [[nodiscard]] bool has_mpi() const { return failures_ != MPI_COMM_NULL; }
  void start_mpi();
  void stop_mpi();
  [[nodiscard]] bool all_ranks_failed() const;

  MPI_Comm failures_ = MPI_COMM_NULL;  // Apart from whatever calls other ranks are waiting in.
  int rank_ = 0;
};

/// Each library's name and version.
[[nodiscard]] std::vector<std::pair<std::string, std::string>> library_versions();

/// The program otherwise keeps freed memory for its next batch.
void release_freed_memory();

/// Whether SIGUSR1 has come. It asks a checkpointed run to stop, and does nothing to any other.
[[nodiscard]] bool stop_was_signalled();

}  // namespace barynet
