// Wraps MPI's calls through its profiling interface, so those of PETSc and HDF5 count too. Each
// wrapper calls the next definition of its name, which is a user's profiler's if one is loaded.

#include "usage_meter.hpp"

#include <dlfcn.h>
#include <mpi.h>

#include <boost/preprocessor/repetition/enum.hpp>
#include <boost/preprocessor/repetition/enum_params.hpp>
#include <ctime>
#include <fstream>
#include <string>
#include <tuple>
#include <unordered_map>

namespace barynet {
namespace {

// MPI's calls carry no context, so this is the program's one global.
struct Meter {
  double excluded_seconds = 0;
  Index bytes_sent = 0;
  Index rounds = 0;
  int depth = 0;
  std::unordered_map<MPI_Request, Index> persistent_sends;
} meter;

double cpu_seconds(clockid_t clock = CLOCK_THREAD_CPUTIME_ID) {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

// MPI-IO may call MPI itself, so only the outermost call is timed.
class MeteredCall {
 public:
  explicit MeteredCall(Index bytes) : start_(meter.depth++ == 0 ? cpu_seconds() : 0) {
    meter.bytes_sent += bytes;
  }
  ~MeteredCall() {
    if (--meter.depth == 0) meter.excluded_seconds += cpu_seconds() - start_;
  }

 private:
  double start_;
};

Index payload(Index count, MPI_Datatype type) {
  int size = 0;
  if (count > 0 && type != MPI_DATATYPE_NULL) PMPI_Type_size(type, &size);
  return count * size;
}

int ranks_in(MPI_Comm communicator) {
  int size = 1;
  PMPI_Comm_size(communicator, &size);
  return size;
}

int rank_in(MPI_Comm communicator) {
  int rank = 0;
  PMPI_Comm_rank(communicator, &rank);
  return rank;
}

// A rank's contribution to a collective counts once, however MPI routes it.
Index contribution(const void* data, Index count, MPI_Datatype type, MPI_Comm communicator) {
  return data != MPI_IN_PLACE && ranks_in(communicator) > 1 ? payload(count, type) : 0;
}

Index count_for_others(const int* counts, MPI_Comm communicator) {
  Index sum = 0;
  for (int r = ranks_in(communicator) - 1; counts != nullptr && r >= 0; --r) {
    sum += r == rank_in(communicator) ? 0 : counts[r];
  }
  return sum;
}

Index started_bytes(int count, const MPI_Request* requests) {
  Index sum = 0;
  for (int k = 0; k < count; ++k) {
    const auto send = meter.persistent_sends.find(requests[k]);
    if (send != meter.persistent_sends.end()) sum += send->second;
  }
  return sum;
}

// Counts a collective call, in which ranks wait for each other, and passes its bytes on.
Index round_of(Index bytes, MPI_Comm communicator) {
  meter.rounds += ranks_in(communicator) > 1 ? 1 : 0;
  return bytes;
}

template <class... Parameters>
std::tuple<Parameters...> parameters_of(int (*function)(Parameters...));

}  // namespace

void begin_compute_time() { meter.excluded_seconds = cpu_seconds(CLOCK_PROCESS_CPUTIME_ID); }

// getrusage would also count the parent's memory from before the exec.
Usage usage_so_far() {
  std::ifstream status("/proc/self/status");
  Index kilobytes = 0;
  for (std::string word; status >> word && word != "VmHWM:";) continue;
  status >> kilobytes;
  const double seconds = cpu_seconds(CLOCK_PROCESS_CPUTIME_ID) - meter.excluded_seconds;
  return {kilobytes * 1024, seconds, meter.bytes_sent, meter.rounds};
}

// NEXT(name) is the MPI_name that a call would have reached without these wrappers.
#define NEXT(name)                                                                      \
  ([] {                                                                                 \
    static const auto next =                                                            \
        reinterpret_cast<decltype(&PMPI_##name)>(dlsym(RTLD_NEXT, "MPI_" #name));       \
    return next != nullptr ? next : PMPI_##name; /* An MPI that is linked statically */ \
  }())

// METERED(name, arity, bytes) defines MPI_name. `bytes` may use its arguments a0, a1, ...
#define PARAMETER(z, k, name) std::tuple_element_t<k, decltype(parameters_of(PMPI_##name))> a##k
#define METERED(name, arity, bytes)                                  \
  extern "C" int MPI_##name(BOOST_PP_ENUM(arity, PARAMETER, name)) { \
    const MeteredCall call(bytes);                                   \
    return NEXT(name)(BOOST_PP_ENUM_PARAMS(arity, a));               \
  }

METERED(Send, 6, payload(a1, a2))
METERED(Ssend, 6, payload(a1, a2))
METERED(Isend, 7, payload(a1, a2))
METERED(Issend, 7, payload(a1, a2))
METERED(Sendrecv, 12, payload(a1, a2))
METERED(Start, 1, started_bytes(1, a0))
METERED(Startall, 2, started_bytes(a0, a1))
METERED(Recv, 7, 0)
METERED(Irecv, 7, 0)
METERED(Probe, 4, 0)
METERED(Iprobe, 5, 0)
METERED(Wait, 2, 0)
METERED(Waitall, 3, 0)
METERED(Waitany, 4, 0)
METERED(Waitsome, 5, 0)
METERED(Test, 3, 0)
METERED(Testall, 4, 0)
METERED(Testany, 5, 0)

METERED(Barrier, 1, round_of(0, a0))
METERED(Bcast, 5, round_of(rank_in(a4) == a3 ? contribution(a0, a1, a2, a4) : 0, a4))
METERED(Reduce, 7, round_of(contribution(a0, a2, a3, a6), a6))
METERED(Allreduce, 6, round_of(contribution(a1, a2, a3, a5), a5))
METERED(Iallreduce, 7, round_of(contribution(a1, a2, a3, a5), a5))
METERED(Reduce_scatter, 6, round_of(contribution(a1, count_for_others(a2, a5), a3, a5), a5))
METERED(Reduce_scatter_block, 6,
        round_of(contribution(a1, Index{a2} * (ranks_in(a5) - 1), a3, a5), a5))
METERED(Scan, 6, round_of(contribution(a1, a2, a3, a5), a5))
METERED(Exscan, 6, round_of(contribution(a1, a2, a3, a5), a5))
METERED(Gather, 8, round_of(contribution(a0, a1, a2, a7), a7))
METERED(Gatherv, 9, round_of(contribution(a0, a1, a2, a8), a8))
METERED(Allgather, 7, round_of(contribution(a0, a1, a2, a6), a6))
METERED(Allgatherv, 8, round_of(contribution(a0, a1, a2, a7), a7))
METERED(Alltoall, 7, round_of(contribution(a0, Index{a1} * (ranks_in(a6) - 1), a2, a6), a6))
METERED(Alltoallv, 9, round_of(contribution(a0, count_for_others(a1, a8), a3, a8), a8))
METERED(Comm_dup, 2, 0)
METERED(Comm_split, 4, 0)
METERED(Comm_split_type, 5, 0)

METERED(File_open, 5, 0)
METERED(File_close, 1, 0)
METERED(File_set_size, 2, 0)
METERED(File_set_view, 6, 0)
METERED(File_sync, 1, 0)
METERED(File_read_at, 6, 0)
METERED(File_read_at_all, 6, 0)
METERED(File_write_at, 6, 0)
METERED(File_write_at_all, 6, 0)

#undef METERED
#undef PARAMETER

extern "C" int MPI_Send_init(const void* data, int count, MPI_Datatype type, int to, int tag,
                             MPI_Comm communicator, MPI_Request* request) {
  const int code = NEXT(Send_init)(data, count, type, to, tag, communicator, request);
  meter.persistent_sends[*request] = payload(count, type);
  return code;
}

extern "C" int MPI_Request_free(MPI_Request* request) {
  meter.persistent_sends.erase(*request);
  return NEXT(Request_free)(request);
}

}  // namespace barynet
