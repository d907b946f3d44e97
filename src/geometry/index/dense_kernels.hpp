#pragma once

#include <span>
#include <vector>

#include "barynet/geometry/kd_tree.hpp"

namespace barynet {

/// Samples are stored in panels of this many, coordinate by coordinate.
inline constexpr Index dense_panel = 32;

/// scores (DensePricer::block × count) = factors (depth × block)ᵀ · panels (depth × count).
void multiply_panels(const float* panels, Index count, Index depth, const float* factors,
                     float* scores);

/// Deals the scores to the groups in turn, and finds the least of each. Both counts are whole
/// numbers of panels.
void find_group_minima(const float* scores, Index count, std::span<float> minima);

/// Appends the positions of the scores up to `most`. `count` is a whole number of panels.
void collect_low_scores(const float* scores, Index count, float most, std::vector<Slot>& slots);

}  // namespace barynet
