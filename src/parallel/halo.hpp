#pragma once

#include "barynet/parallel/decomposition.hpp"
#include "barynet/parallel/route.hpp"

namespace barynet {

/// The copies of other ranks' samples that let a rank answer most queries alone. They only save
/// rounds: no answer depends on them.
struct Halo {
  Box known;    ///< This rank's cell and a margin: it holds every sample in here
  Route route;  ///< Sends owned rows to the ranks that want copies
};

/// A margin of a few sample spacings, less if that would add over a third of a rank's share.
/// Collective.
[[nodiscard]] Halo plan_halo(const Communicator& communicator, const Decomposition& decomposition,
                             MatrixView owned);

/// Gives every rank all samples. Collective.
[[nodiscard]] Halo plan_full_copy(const Communicator& communicator, MatrixView owned);

}  // namespace barynet
