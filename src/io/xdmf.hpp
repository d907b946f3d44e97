#pragma once

#include "barynet/io/result_writer.hpp"

namespace barynet {

/// NAME.xdmf, written but not committed, which shows the result NAME.h5 to ParaView as a cloud of
/// points. Collective.
[[nodiscard]] Output stage_xdmf(const Communicator& world, Destination result,
                                const ResultLayout& layout);

}  // namespace barynet
