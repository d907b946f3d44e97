#pragma once

#include "barynet/geometry/sample_index.hpp"
#include "barynet/geometry/shortlist.hpp"

namespace barynet {

/// Offers the list every sample of the probe's region that could get on it.
void price_in_tree(const SampleIndex& index, const Probe& probe, Shortlist& best);

/// Sets `found` to samples spread over the shells that the probe's region cuts, whether or not they
/// are in it. Returns false if it cuts none, or the index has no shells yet.
bool survey_in_tree(const SampleIndex& index, const Probe& probe, std::vector<Slot>& found);

/// How many leaves this thread's pricing has looked into.
inline Index& leaves_priced() {
  thread_local Index count = 0;
  return count;
}

}  // namespace barynet
