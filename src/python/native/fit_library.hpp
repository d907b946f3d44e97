#pragma once

#include "barynet/fit/channel_fit.hpp"

/// The one entry of libbarynet_fit.so: `fit_channels`, once it has started MPI and PETSc if nobody
/// else has. That library has its own copy of `core`, so it is told the caller's scopes.
extern "C" [[gnu::visibility("default")]] void barynet_fit_channels(
    const barynet::Communicator& communicator, barynet::MatrixView given,
    barynet::Reporter& reporter, const barynet::ModelOptions& options,
    std::vector<barynet::TargetGroup>& groups, int threads, barynet::Reporter& canceller);
