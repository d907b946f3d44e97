#pragma once

#include <vector>

#include "barynet/network/model.hpp"
#include "barynet/parallel/communicator.hpp"

namespace barynet {

/// Refuses samples that are misshapen or infinite, and drops those with a missing coordinate or no
/// weight. The weights are scaled to at most 1, unless they are `absolute`. Collective.
[[nodiscard]] TargetGroup clean_samples(const Communicator& communicator, Samples samples,
                                        bool absolute, Reporter& reporter);

/// The targets, grouped by the rows in which they are missing. Collective.
[[nodiscard]] std::vector<std::vector<Index>> group_targets(const Communicator& communicator,
                                                            const TargetGroup& all,
                                                            Reporter& reporter);

/// The samples that have these targets. With `consume`, `all` may be emptied to save a copy.
[[nodiscard]] TargetGroup take_group(TargetGroup& all, const std::vector<Index>& targets,
                                     bool consume);

}  // namespace barynet
