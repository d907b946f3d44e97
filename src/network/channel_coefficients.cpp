#include "barynet/network/axis_map.hpp"
#include "barynet/network/channels.hpp"
#include "barynet/network/training.hpp"
#include "barynet/parallel/distributed_samples.hpp"

namespace barynet {

Matrix channel_coefficients(const Ranks& communicator, const TargetGroup& group,
                            const Trained& trained) {
  ModelOptions options = trained.options;
  const AxisMap map = map_of(trained)
                          .for_network(Communicator(communicator), group.samples.points, options)
                          .of_targets(group.targets);
  Matrix gains = map.values(group.samples.values);
  if (!group.fitted) {
    const DistributedSamples samples(Communicator(communicator), map.points(group.samples.points),
                                     options.scale.multipliers);
    Matrix merged = samples.merge(std::move(gains), group.samples.weights);
    ModelOptions at_the_end = options;
    at_the_end.time = 1;
    targets_to_gains(samples.communicator(), merged.flat(), at_the_end);
    const KdTree& tree = samples.index().tree();
    Buffer<Slot> slots(samples.to_owners().arrivals());
    for (Slot slot = 0; slot < samples.index().held(); ++slot) {
      if (!samples.owns(slot)) continue;
      slots[tree.rows[slot]] = slot;
      for (const KdTree::Repeat& repeat : tree.repeats_of(slot)) slots[repeat.row] = slot;
    }
    gains = samples.to_owners().backward(select_rows(merged, slots), group.samples.points.rows());
  }
  for (double& gain : gains.flat()) gain = coefficient_of(gain, options.layers);
  return gains;
}

}  // namespace barynet
