#pragma once

#include <mpi.h>

#include "barynet/parallel/ranks.hpp"

namespace barynet {

/// The communicator to give PETSc or HDF5. In the serial state it is MPI_COMM_SELF.
[[nodiscard]] MPI_Comm mpi_handle(const Ranks& ranks);

}  // namespace barynet
