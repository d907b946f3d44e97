#pragma once

namespace barynet {

/// Whether mpirun, srun or the like started this process.
[[nodiscard]] bool has_launcher();

/// The threads for a run that names none: one under a launcher, which has shared out the cores
/// among ranks, and otherwise the cores that this process's affinity and CPU quota allow.
[[nodiscard]] int default_threads();

}  // namespace barynet
