#include "barynet/network/calibration.hpp"

#include "barynet/network/axis_map.hpp"
#include "barynet/network/sphere.hpp"
#include "network.hpp"

namespace barynet {
namespace {

/// Within these, the trials take a second or two at most.
constexpr Index least_quick_trials = 1000;
constexpr Index most_quick_targets = 100;
constexpr Index most_quick_groups = 8;

bool is_quick_to_calibrate(const Trained& trained) {
  const BasisTraits& traits = traits_of(trained.options.basis);
  return traits.estimator != nullptr ||
         (traits.is_simplicial && trained.targets <= most_quick_targets &&
          size_of(trained.groups) <= most_quick_groups &&
          affordable_trials(trained.box.dimension(), trained.options.degree) >= least_quick_trials);
}

Matrix learned(const Ranks& communicator, const Trained& trained, const TargetGroup& group) {
  if (group.calibration.rows() > 0 || group.fitted || !can_estimate_errors(trained.options))
    return group.calibration;
  const Communicator ranks(communicator);
  ModelOptions own = options_of_target(trained.options, group.targets[0], trained.targets);
  const AxisMap map = map_of(trained).for_network(ranks, group, own);
  const Network network(ranks, map.of_targets(group.targets).group(group), own, {},
                        Reporter::silent());
  try {
    return network.calibration();
  } catch (const Error& error) {
    // Samples that are too few for intervals still make a model.
    if (error.fault() != Fault::bad_input) throw;
    return {};
  }
}

}  // namespace

Matrix calibration_of(const Ranks& communicator, const Trained& trained, const TargetGroup& group) {
  return is_quick_to_calibrate(trained) ? learned(communicator, trained, group) : group.calibration;
}

void calibrate(const Ranks& communicator, Trained& trained) {
  for (TargetGroup& group : trained.groups)
    group.calibration = learned(communicator, trained, group);
}

}  // namespace barynet
