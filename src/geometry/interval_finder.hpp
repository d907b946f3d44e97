#pragma once

#include "barynet/geometry/simplex_finder.hpp"

namespace barynet {

/// For one dimension, where the samples are sorted and a simplex is the gap between two.
std::unique_ptr<SimplexFinder> make_interval_finder(const SampleIndex& index,
                                                    const Surroundings& surroundings);

}  // namespace barynet
