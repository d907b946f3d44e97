#pragma once

#include <optional>

#include "barynet/study/sweep_table.hpp"
#include "runtime/job.hpp"

namespace barynet {

/// The cases in a file that `sweep` wrote, or nothing if there is no such file. Collective.
[[nodiscard]] std::optional<std::vector<SweepCase>> read_sweep(const Communicator& world,
                                                               const std::string& path);

/// Which share of a sweep a file holds.
struct SweepPiece {
  Index number = 1;
  Index pieces = 1;
  Index cases_left = 0;  ///< Above 0 if its job is still running, or was killed.
};

/// For a file that `read_sweep` took. A CSV file counts as a whole sweep. Collective.
[[nodiscard]] SweepPiece read_piece(const Communicator& world, const std::string& path);

/// Refuses an output that `write_sweep` would refuse. Collective.
void check_sweep_output(Job& job);
/// Writes the job's output, whole. Collective.
void write_sweep(Job& job, const SweepTable& table, Index cases_left = 0);

}  // namespace barynet
