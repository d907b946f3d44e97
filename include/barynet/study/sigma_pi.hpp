#pragma once

#include "barynet/core/reporter.hpp"
#include "barynet/parallel/communicator.hpp"
#include "barynet/sigma_pi/model.hpp"

// Sigma-pi networks on samples that every rank holds. Messages about rows call the samples
// `source`.
namespace barynet::sigma_pi {

inline constexpr Index usual_folds = 5;

struct Trained {
  Model model;
  Census census;
};

/// The ranks share a committee's members, and each gets the whole model. Collective.
[[nodiscard]] Trained train_together(const Communicator& team, const Samples& samples,
                                     const Options& options, const std::string& source = "samples",
                                     Reporter& reporter = Reporter::silent());

/// Each row's prediction by a model that was trained without its fold, on every rank. Collective.
[[nodiscard]] Answers cross_validate(const Communicator& world, const Samples& samples,
                                     const Options& options, Index folds = usual_folds,
                                     const std::string& source = "samples",
                                     Reporter& reporter = Reporter::silent());

}  // namespace barynet::sigma_pi
