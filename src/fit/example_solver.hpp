#pragma once

#include "example_loss.hpp"

namespace barynet {

/// Minimises the loss from its present unknowns, and appends the loss at each iteration to
/// `history`. Returns false if it left off because `interrupt`, which is collective, said so.
/// Throws `Fault::not_converged`. Collective.
bool minimise(ExampleLoss& loss, const std::function<bool()>& interrupt, Reporter& reporter,
              std::vector<double>& history);

}  // namespace barynet
