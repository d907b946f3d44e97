#include "barynet/network/axis_map.hpp"
#include "barynet/network/channels.hpp"
#include "barynet/network/training.hpp"
#include "barynet/parallel/distributed_samples.hpp"
#include "network.hpp"

namespace barynet {

Matrix at_given_rows(const DistributedSamples& samples, MatrixView field, Index count) {
  const KdTree& tree = samples.index().tree();
  Buffer<Slot> slots(samples.to_owners().arrivals());
  for (Slot slot = 0; slot < samples.index().held(); ++slot) {
    if (samples.owns(slot)) slots[tree.rows[slot]] = slot;
  }
  for (const auto [slot, row] : tree.repeats) {
    if (samples.owns(slot)) slots[row] = slot;
  }
  return samples.to_owners().backward(select_rows(field, slots), count);
}

Matrix channel_coefficients(const Ranks& communicator, const TargetGroup& group,
                            const Trained& trained) {
  ModelOptions options = trained.options;
  const AxisMap map = map_of(trained)
                          .for_network(Communicator(communicator), group, options)
                          .of_targets(group.targets);
  Matrix gains = map.values(group.samples.values);
  if (!group.fitted) {
    const DistributedSamples samples(Communicator(communicator), map.points(group.samples.points),
                                     options.scale.multipliers);
    Matrix merged = samples.merge(std::move(gains), group.samples.weights);
    ModelOptions at_the_end = options;
    at_the_end.time = 1;
    targets_to_gains(samples.communicator(), merged.flat(), at_the_end);
    gains = at_given_rows(samples, merged, group.samples.points.rows());
  }
  for (double& gain : gains.flat()) gain = coefficient_of(gain, options.layers);
  return gains;
}

}  // namespace barynet
