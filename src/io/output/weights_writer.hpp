#pragma once

#include "barynet/core/prediction.hpp"
#include "barynet/io/table_writer.hpp"

namespace barynet {

/// Writes the sparse matrices under /weights. Every member is collective.
class WeightsWriter {
 public:
  WeightsWriter(const Communicator& world, TableWriter& table, Index queries, Index samples)
      : world_(world), table_(table), queries_(queries), samples_(samples) {}

  void append(Rows rows, std::span<const SampleWeights> weights);

 private:
  struct SparseDatasets {
    Hdf5Dataset indptr;
    Hdf5Dataset indices;
    Hdf5Dataset data;
  };

  void create_groups(std::span<const SampleWeights> weights);

  Communicator world_;
  TableWriter& table_;
  Index queries_;
  Index samples_;
  std::vector<SparseDatasets> matrices_;
};

}  // namespace barynet
