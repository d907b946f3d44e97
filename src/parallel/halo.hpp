#pragma once

#include "barynet/parallel/decomposition.hpp"
#include "barynet/parallel/route.hpp"

namespace barynet {

/// The copies of other ranks' samples that let a rank answer most queries alone. They only save
/// rounds: no answer depends on them.
struct Halo {
  Region known;  ///< This rank's cells and their margins: it holds every sample in here
  Route route;   ///< Sends owned rows to the ranks that want copies
};

/// Margins of a few sample spacings, less if they would add nearly half of a rank's share.
/// `around` is the box around `owned`. Collective.
[[nodiscard]] Halo plan_halo(const Communicator& communicator, const Decomposition& decomposition,
                             MatrixView owned, const Box& around);

/// Gives every rank all samples. Collective.
[[nodiscard]] Halo plan_full_copy(const Communicator& communicator, MatrixView owned);

}  // namespace barynet
