#pragma once

#include "barynet/geometry/simplex_finder.hpp"
#include "packet_kernel.hpp"

namespace barynet {

/// So many neighbouring queries share one pool of samples.
inline constexpr Index largest_group = 128;

/// For 2 to `most_local_dimensions` dimensions. Queries go in packets to the SIMD kernel or, where
/// many share a simplex, in tiles or through a cache. The general solver takes the rest.
std::unique_ptr<SimplexFinder> make_packet_finder(const SampleIndex& index,
                                                  const Surroundings& surroundings);

}  // namespace barynet
