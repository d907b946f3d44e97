// Stands for a user's MPI profiler, which is preloaded and reports as MPI stops.

#include <mpi.h>

#include <cstdio>

namespace {
int starts = 0;      // NOLINT: MPI's calls carry no context
int reductions = 0;  // NOLINT
}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): each MPI has its own
extern "C" int MPI_Init_thread(int* count, char*** words, int wanted, int* provided) {
  ++starts;
  return PMPI_Init_thread(count, words, wanted, provided);
}

extern "C" int MPI_Allreduce(const void* own, void* all, int count, MPI_Datatype type,
                             MPI_Op operation, MPI_Comm communicator) {
  ++reductions;
  return PMPI_Allreduce(own, all, count, type, operation, communicator);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

extern "C" int MPI_Finalize() {
  std::fprintf(stderr, "profiler: %d starts, %d reductions\n", starts, reductions);
  return PMPI_Finalize();
}
