#pragma once

#include <span>

#include "barynet/parallel/communicator.hpp"

namespace barynet {

enum class Start { closed_form, zero };

/// With a channel for each sample, replaces each target by the gain that TAO finds for it,
/// starting from the closed-form minimiser or from a = 0. Collective.
void train_gains(const Communicator& communicator, std::span<double> targets,
                 Start start = Start::closed_form);

}  // namespace barynet
