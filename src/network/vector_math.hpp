#pragma once

#include <span>

namespace barynet {

/// out = exp(in), for arguments up to 700; they may be one array.
void exp_each(std::span<const double> in, double* out);

/// out = ln |in|, but 0 for 0; they may be one array.
void log_magnitude_each(std::span<const double> in, double* out);

}  // namespace barynet
