// For a front that links `barynet::fit_on_demand`, and so loads PETSc only when it is needed.
#pragma once

#include <string>
#include <vector>

#include "barynet/fit/solver_options.hpp"

namespace barynet {

/// Whether PETSc would find options in its environment variables or files.
[[nodiscard]] bool petsc_has_ambient_options();

/// Starts PETSc on all of a running MPI's ranks, after which TAO trains every gain. Returns the
/// user's options from all sources. PETSc prints to standard output, unless a result is going
/// there. Collective.
[[nodiscard]] std::vector<PetscOption> start_petsc(const std::vector<std::string>& arguments,
                                                   bool output_is_taken);

/// Ends what `start_petsc` began, if anything, and tells whether that went well. Collective.
[[nodiscard]] bool stop_petsc();

}  // namespace barynet
