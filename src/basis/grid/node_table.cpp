#include "node_table.hpp"

#include "barynet/core/threads.hpp"

namespace barynet {

NodeTable::NodeTable(DistributedSamples& samples, const Lattice& lattice, MatrixView gains,
                     int degree)
    : samples_(samples),
      strides_(lattice.levels.size()),
      gains_(lattice.nodes(), gains.columns(), missing),
      addresses_(lattice.nodes()) {
  for (const std::vector<double>& levels : lattice.levels) axes_.emplace_back(levels, degree);
  for (Index j = dimension() - 1, stride = 1; j >= 0; stride *= axes_[j--].size())
    strides_[j] = stride;
  const MatrixView points = samples.index().points();
  const int rank = samples.communicator().rank();
  if (!samples.is_whole()) {
    const std::vector<Slot> owned = samples.owned_slots();
    std::vector<std::pair<Index, Address>> own;
    for (const Slot slot : owned) own.push_back({node_of(points.row(slot)), {rank, slot}});
    const auto all = samples.communicator().all_gather<std::pair<Index, Address>>(own).items;
    const Matrix all_gains(
        samples.communicator().all_gather<double>(select_rows(gains, owned).flat()).items,
        gains.columns());
    for (Index i = 0; const auto& [node, address] : all) {
      addresses_[node] = address;
      std::ranges::copy(all_gains.row(i++), gains_.row(node).begin());
    }
  }
  parallel_ranges(samples.index().held(), streaming_grain, [&](Index first, Index last) {
    for (Index slot = first; slot < last; ++slot) {
      const Index node = node_of(points.row(slot));
      addresses_[node] = {rank, static_cast<Slot>(slot)};
      for (Index j = 0; j < gains.columns(); ++j) gains_(node, j) = gains(slot, j);
    }
  });
}

Index NodeTable::node_of(std::span<const double> point) const {
  Index node = 0;
  for (Index j = 0; j < dimension(); ++j) node += strides_[j] * axes_[j].level_of(point[j]);
  return node;
}

Slot NodeTable::slot_of(Index node) const {
  const Address address = addresses_[node];
  if (address.rank == samples_.communicator().rank()) return address.slot;
  std::vector<double> point(dimension());
  for (Index j = 0; j < dimension(); ++j)
    point[j] = axes_[j].level(node / strides_[j] % axes_[j].size());
  return samples_.add_guest(address, point);
}

}  // namespace barynet
