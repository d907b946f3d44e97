#pragma once

#include "barynet/basis/grid_axis.hpp"
#include "barynet/basis/lattice.hpp"
#include "barynet/parallel/distributed_samples.hpp"

namespace barynet {

/// The gains at a grid's nodes, last axis fastest. Every rank holds all of them.
class NodeTable {
 public:
  /// The lattice is that of the samples' search coordinates. They must outlive this. Collective.
  NodeTable(DistributedSamples& samples, const Lattice& lattice, MatrixView gains, int degree);

  /// Takes a row for each slot. Collective.
  void set_gains(MatrixView gains);

  [[nodiscard]] Index dimension() const { return size_of(axes_); }
  [[nodiscard]] const Axis& axis(Index j) const { return axes_[j]; }
  [[nodiscard]] Index stride(Index j) const { return strides_[j]; }
  /// A row for each node, which is missing where there is no sample.
  [[nodiscard]] MatrixView gains() const { return gains_; }
  [[nodiscard]] bool is_complete() const { return samples_.total_points() == gains_.rows(); }

  /// The slot of a node that has a sample. On split samples it may become a guest's.
  [[nodiscard]] Slot slot_of(Index node) const;

 private:
  [[nodiscard]] Index node_of(std::span<const double> point) const;

  DistributedSamples& samples_;
  std::vector<Axis> axes_;
  std::vector<Index> strides_;
  Matrix gains_;
  Buffer<Address> addresses_;    // By node. A sample that is held here has this rank's
  Buffer<std::uint32_t> nodes_;  // By slot or, if the samples are split, by owned slot of each rank
};

}  // namespace barynet
