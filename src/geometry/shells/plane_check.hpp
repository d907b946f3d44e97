#pragma once

#include "barynet/geometry/sample_index.hpp"

namespace barynet {

inline constexpr Slot no_sample = ~Slot{0};

/// A plane is a row of a point, a unit normal and a margin. For each, finds a held sample that is
/// not behind it by that margin, or else `no_sample`. With `leave_out`, one at its point does not
/// count. Consecutive planes walk the shells together, and so should be alike.
void check_planes(const SampleIndex& index, MatrixView planes, bool leave_out,
                  std::span<Slot> found);

}  // namespace barynet
