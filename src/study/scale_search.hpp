#pragma once

#include "sample_rows.hpp"

namespace barynet {

/// Above this, the stand-in is a nearest neighbour, and a search over each input is too slow.
inline constexpr Index most_learned_scales = 32;

/// As a deck will hold them.
[[nodiscard]] std::vector<double> to_three_digits(std::vector<double> multipliers);

/// The multipliers, to three digits, under which a local linear fit best predicts left-out
/// samples. Collective.
[[nodiscard]] std::vector<double> learn_scales(const Communicator& communicator,
                                               const Samples& samples, Reporter& reporter);

}  // namespace barynet
