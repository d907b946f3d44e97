#pragma once

#include "barynet/parallel/communicator.hpp"

namespace barynet {

/// A duplicate of the caller's communicator, so that our messages never meet theirs.
class PrivateCommunicator {
 public:
  explicit PrivateCommunicator(MPI_Comm given) {
    if (mpi_has_stopped()) throw failure("MPI has stopped: use barynet before MPI_Finalize");
    if (given == MPI_COMM_NULL) throw bad_input("the communicator is MPI_COMM_NULL on this rank");
    MPI_Comm_dup(Communicator(given).handle(), &handle_);
  }
  PrivateCommunicator(const PrivateCommunicator&) = delete;
  PrivateCommunicator& operator=(const PrivateCommunicator&) = delete;
  ~PrivateCommunicator() {
    if (!mpi_has_stopped()) MPI_Comm_free(&handle_);
  }
  [[nodiscard]] MPI_Comm handle() const { return handle_; }

 private:
  static bool mpi_has_stopped() {
    int stopped = 0;
    MPI_Finalized(&stopped);
    return stopped != 0;
  }

  MPI_Comm handle_ = MPI_COMM_NULL;
};

}  // namespace barynet
