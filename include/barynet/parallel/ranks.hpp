#pragma once

#include <memory>
#include <utility>

// Linking barynet::barynet defines this, in a build that has MPI.
#ifdef BARYNET_WITH_MPI
#include <mpi.h>
#endif

namespace barynet {

class Transport;

/// The processes that share a job. By default that is this one alone, which needs neither MPI nor
/// PETSc to be running.
class Ranks {
 public:
  Ranks() = default;
#ifdef BARYNET_WITH_MPI
  /// The ranks of an intracommunicator, which the caller goes on owning. MPI must be running.
  Ranks(MPI_Comm communicator);  // NOLINT(google-explicit-constructor)
#endif
  explicit Ranks(std::shared_ptr<const Transport> transport) : transport_(std::move(transport)) {}

  /// What carries the ranks' messages. It is null in the serial state.
  [[nodiscard]] const Transport* transport() const { return transport_.get(); }

 private:
  std::shared_ptr<const Transport> transport_;
};

}  // namespace barynet
