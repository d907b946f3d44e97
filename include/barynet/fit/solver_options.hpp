#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace barynet {

/// Of PETSc's options, training sees only those with this prefix, as in -barynet_tao_monitor.
inline constexpr std::string_view solver_prefix = "-barynet_";
/// With this option, training sees all of them instead.
inline constexpr const char* unprefixed_option = "-barynet_unprefixed";

struct PetscOption {
  std::string name;   ///< With its dash
  std::string value;  ///< May be empty
};

/// All that PETSc holds: from the command line, its environment variable, its files and calls.
[[nodiscard]] std::vector<PetscOption> petsc_options();

}  // namespace barynet
