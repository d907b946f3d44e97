#pragma once

#include "lent_samples.hpp"
#include "near_searches.hpp"

namespace barynet {

/// Answers outside rows in 2-D and 3-D with no question for each. A few *pilots* of each group of
/// neighbours go through `searches`, and show where its balls' centres lie. The ranks then lend
/// every sample that can be near to the group's queries or centres. Those samples form a small
/// *skeleton*, on which the group is solved as on one rank. Leaves in `rows` those whose centres
/// stray, or whose faces are in doubt. Collective.
void answer_on_skeleton(const DistributedSamples& samples, LentSamples& lent,
                        NearSearches& searches, SparseWeights& piece, std::vector<Index>& rows);

}  // namespace barynet
