#pragma once

#include "barynet/study/tuning.hpp"
#include "judge.hpp"

namespace barynet {

/// How many of the samples a trial fit can afford.
[[nodiscard]] Index fitted_rows(const Samples& samples);

/// Options with fewer channels, if smoothing clearly beats the interpolant of `options`; or else
/// those. The count suits `total_rows` samples like these. Collective.
[[nodiscard]] ModelOptions choose_smoothing(const Judge& judge, const Samples& samples,
                                            const ModelOptions& options, Held held,
                                            Index total_rows);

}  // namespace barynet
