#pragma once

#include "barynet/core/buffer.hpp"

namespace barynet {

/// What this rank has used so far.
struct Usage {
  Index peak_memory = 0;
  double compute_seconds = 0;  ///< CPU time outside MPI's calls, in which waiting ranks spin.
  Index bytes_sent = 0;
  Index rounds = 0;  ///< Collective calls
};

/// Leaves the time spent on starting out of `compute_seconds`.
void begin_compute_time();
[[nodiscard]] Usage usage_so_far();

}  // namespace barynet
