#include "barynet/network/channels.hpp"

#include <fmt/format.h>

#include <cmath>

#include "barynet/core/matrix.hpp"
#include "barynet/fit/separable_training.hpp"

namespace barynet {

double coefficient_of(double gain, Index layers) {
  const auto n = static_cast<double>(layers);
  return gain == 0 ? 0 : n * std::expm1(std::log(std::abs(gain)) / n);
}

void asymptotic_gains(const Communicator& communicator, std::span<double> targets, Index layers) {
  const auto n = static_cast<double>(layers);
  double largest = 0;
  for (double& target : targets) {
    if (target == 0) continue;
    const double coefficient = std::log(std::abs(target));
    largest = std::max(largest, std::abs(coefficient));
    target = std::copysign(std::exp(n * std::log1p(coefficient / n)), target);
  }
  largest = communicator.max(largest);
  if (largest > n) {
    throw bad_input(fmt::format(
        "asymptotic coefficients need at least max |ln T| = {:.4g} layers, not {}: use `layers` {} "
        "or more",
        largest, layers, std::ceil(largest)));
  }
}

void read_at_time(std::span<double> gains, double time) {
  if (time == 1) return;
  for (double& gain : gains) {
    if (gain != 0) gain = std::copysign(std::pow(std::abs(gain), time), gain);
  }
}

void targets_to_gains(const Communicator& communicator, std::span<double> targets,
                      const ModelOptions& options) {
  if (options.coefficients == Coefficients::trained) {
    // The targets are the minimiser, which TAO only confirms. A serial caller may lack PETSc.
    if (communicator.is_serial()) return read_at_time(targets, options.time);
    std::vector<bool> absent(targets.size());
    for (Index i = 0; i < size_of(targets); ++i) {
      if (std::isnan(targets[i])) absent[i] = true, targets[i] = 1;
    }
    train_gains(communicator, targets);
    for (Index i = 0; i < size_of(targets); ++i) targets[i] = absent[i] ? missing : targets[i];
  } else {
    asymptotic_gains(communicator, targets, options.layers);
  }
  read_at_time(targets, options.time);
}

}  // namespace barynet
