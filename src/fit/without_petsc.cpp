// A build without PETSc has this file in place of the layer's solvers.
#include "barynet/fit/channel_fit.hpp"
#include "barynet/fit/separable_training.hpp"

namespace barynet {

// Each target is already its gain's minimiser, in closed form.
void train_gains(const Communicator& /*communicator*/, std::span<double> /*targets*/,
                 Start /*start*/) {}

bool can_fit_channels() { return false; }

void fit_channels(const Communicator& /*communicator*/, MatrixView /*given*/,
                  Reporter& /*reporter*/, Checkpoint* /*checkpoint*/,
                  const ModelOptions& /*options*/, std::vector<TargetGroup>& /*groups*/) {
  throw bad_input(
      "fewer channels than samples are fitted by PETSc, and this barynet was built without it: "
      "leave out the option channels, or build with BARYNET_MPI=ON");
}

}  // namespace barynet
