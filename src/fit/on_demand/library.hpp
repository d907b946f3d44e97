#pragma once

#include "barynet/fit/channel_fit.hpp"
#include "barynet/fit/on_demand.hpp"
#include "barynet/fit/separable_training.hpp"

namespace barynet {

/// The library has its own copy of `core`, so it is told the caller's scopes.
struct CallerScopes {
  int threads;
  Reporter& canceller;
};

/// What libbarynet_fit.so offers.
struct FitLibrary {
  std::vector<PetscOption> (*start)(const std::vector<std::string>& arguments,
                                    bool output_is_taken);
  bool (*stop)();
  decltype(&barynet::train_gains) train_gains;
  /// Starts MPI and PETSc if nobody else has.
  void (*fit_channels)(CallerScopes scopes, const Communicator& communicator, MatrixView given,
                       Reporter& reporter, Checkpoint* checkpoint, const ModelOptions& options,
                       std::vector<TargetGroup>& groups);
};

}  // namespace barynet

extern "C" [[gnu::visibility("default")]] const barynet::FitLibrary barynet_fit_library;
