#pragma once

#include <filesystem>

#include "barynet/io/result_writer.hpp"

namespace barynet {

/// NAME.xdmf, written but not committed, which shows the result NAME.h5 to ParaView as a cloud of
/// points. Collective.
[[nodiscard]] Output stage_xdmf(const Communicator& world, Destination result,
                                const ResultLayout& layout);

/// Removes the XDMF that describes this HDF5 file, unless the user wrote or edited it.
void remove_xdmf_of(const std::filesystem::path& result);

}  // namespace barynet
