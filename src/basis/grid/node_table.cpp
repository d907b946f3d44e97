#include "barynet/basis/node_table.hpp"

#include "barynet/core/threads.hpp"

namespace barynet {

NodeTable::NodeTable(DistributedSamples& samples, const Lattice& lattice, MatrixView gains,
                     int degree)
    : samples_(samples), strides_(lattice.levels.size()), addresses_(lattice.nodes()) {
  for (const std::vector<double>& levels : lattice.levels) axes_.emplace_back(levels, degree);
  for (Index j = dimension() - 1, stride = 1; j >= 0; stride *= axes_[j--].size())
    strides_[j] = stride;
  const MatrixView points = samples.index().points();
  const int rank = samples.communicator().rank();
  if (!samples.is_whole()) {
    std::vector<std::pair<Index, Address>> own;
    for (const Slot slot : samples.owned_slots())
      own.push_back({node_of(points.row(slot)), {rank, slot}});
    for (const auto& [node, address] :
         samples.communicator().all_gather<std::pair<Index, Address>>(own).items) {
      addresses_[node] = address;
      nodes_.push_back(static_cast<std::uint32_t>(node));
    }
  } else {
    nodes_.resize(samples.index().held());
  }
  parallel_ranges(samples.index().held(), streaming_grain, [&](Index first, Index last) {
    for (Index slot = first; slot < last; ++slot) {
      const Index node = node_of(points.row(slot));
      addresses_[node] = {rank, static_cast<Slot>(slot)};
      if (samples.is_whole()) nodes_[slot] = static_cast<std::uint32_t>(node);
    }
  });
  set_gains(gains);
}

void NodeTable::set_gains(MatrixView gains) {
  const Index c = gains.columns();
  Matrix gathered;
  if (!samples_.is_whole()) {
    const Matrix own = select_rows(gains, samples_.owned_slots());
    gathered = Matrix(samples_.communicator().all_gather<double>(own.flat()).items, c);
    gains = gathered;
  }
  gains_.reshape(size_of(addresses_), c);
  if (!is_complete()) std::ranges::fill(gains_.flat(), missing);
  parallel_ranges(size_of(nodes_), streaming_grain, [&](Index first, Index last) {
    for (Index i = first; i < last; ++i) {
      for (Index j = 0; j < c; ++j) gains_(nodes_[i], j) = gains(i, j);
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
