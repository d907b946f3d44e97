#pragma once

#include "barynet/io/table.hpp"

namespace barynet {

/// Collective.
[[nodiscard]] std::unique_ptr<Table> open_text_table(const Communicator& world,
                                                     const std::string& path, Reporter& reporter,
                                                     ReadingHints hints);
[[nodiscard]] std::unique_ptr<Table> open_hdf5_table(const Location& location);

}  // namespace barynet
