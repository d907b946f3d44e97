#pragma once

#include <filesystem>

#include "barynet/io/result_writer.hpp"

namespace barynet {

/// Writes NAME.xdmf, which shows the result NAME.h5 to ParaView, and the datasets under /xdmf that
/// only it needs. Every member is collective.
class XdmfWriter {
 public:
  XdmfWriter(const Communicator& world, const Destination& result, const ResultLayout& layout,
             Hdf5File& file);

  void append(Rows rows, const Prediction& prediction);
  /// Call it before the result's file is closed.
  void close_datasets();
  void commit() { output_.commit(); }

 private:
  /// One target's column of /values or /interval, as a dataset of its own.
  struct ColumnCopy {
    Matrix Prediction::*source;
    Index target;
    Hdf5Dataset dataset;
  };

  Communicator world_;
  Output output_;
  std::vector<ColumnCopy> copies_;
  std::optional<Hdf5Dataset> cells_;
};

/// Removes the XDMF that describes this HDF5 file, unless the user wrote or edited it.
void remove_xdmf_of(const std::filesystem::path& result);

}  // namespace barynet
