#pragma once

#include <span>
#include <vector>

#include "barynet/core/matrix.hpp"

namespace barynet {

/// What is known of a place where a sample could go.
struct Prospect {
  double error;      ///< The estimate there, in any unit
  double clearance;  ///< The distance to the nearest sample
};

struct Pick {
  Index row;
  double clearance;  ///< From the samples and the earlier picks
};

/// Picks up to `count` of the points one by one, each time the one with the largest error. A pick
/// counts as a sample from then on, and so lowers the errors around it.
[[nodiscard]] std::vector<Pick> pick_spaced(MatrixView points, std::span<const Prospect> prospects,
                                            Index count);

}  // namespace barynet
