#pragma once

#include "barynet/io/table.hpp"
#include "text/text_source.hpp"

namespace barynet {

/// Collective.
[[nodiscard]] std::unique_ptr<Table> open_text_table(const Communicator& world,
                                                     std::shared_ptr<const TextSource> source,
                                                     Reporter& reporter, ReadingHints hints,
                                                     const ReadingOptions& options);
[[nodiscard]] std::unique_ptr<Table> open_hdf5_table(const Location& location,
                                                     std::vector<double> more_missing);
[[nodiscard]] std::unique_ptr<Table> open_netcdf_table(const Location& location,
                                                       std::vector<double> more_missing);

}  // namespace barynet
