#pragma once

#include "barynet/core/reporter.hpp"
#include "barynet/parallel/communicator.hpp"
#include "barynet/sigma_pi/model.hpp"

namespace barynet::sigma_pi {

struct Trained {
  Model model;
  Census census;
};

/// Trains on samples that every rank holds; the ranks share a committee's members, and each gets
/// the whole model. Messages call the samples `file`. Collective.
[[nodiscard]] Trained train_together(const Communicator& team, const Samples& samples,
                                     const Options& options, const std::string& file,
                                     Reporter& reporter = Reporter::silent());

/// Such as "class: a committee of 25 neurons, 198 products, 2 classes".
[[nodiscard]] std::string summary(const Model& model);

}  // namespace barynet::sigma_pi
