#pragma once

#include <span>

#include "barynet/io/hdf5.hpp"
#include "decoding.hpp"

namespace barynet {

/// Of the object at that path from a file, group or dataset. Empty if it is absent or not text.
[[nodiscard]] std::vector<std::string> read_text_attribute(std::int64_t place,
                                                           const std::string& object,
                                                           const std::string& name);

/// By the dataset's CF attributes, and a fill value of its own that is not zero.
[[nodiscard]] Decoding decoding_of(const Hdf5Dataset& dataset,
                                   std::span<const double> more_missing);

/// Throws if the file shows that a part was never written, unless that part reads as missing.
void require_written(const Hdf5Dataset& dataset, const Decoding& decoding);

/// A dataset of a file that the netCDF library has open, which HDF5 allows only with its settings.
[[nodiscard]] std::optional<Hdf5Dataset> open_beside_netcdf(const std::string& file,
                                                            const std::string& path);

struct ChunkCache {
  std::size_t bytes;
  std::size_t slots;
};

/// Holds the chunks that one row touches, so that reading in order unpacks each chunk once.
[[nodiscard]] ChunkCache cache_for_rows(std::span<const Index> shape, std::span<const Index> chunk,
                                        Index element_bytes);

}  // namespace barynet
