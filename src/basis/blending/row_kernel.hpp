#pragma once

#include "barynet/core/buffer.hpp"

namespace barynet {

/// Subtracts from `length` entries of `target` four rows, `stride` apart, each times its factor.
void subtract_four_rows(const double* factors, const double* rows, Index stride, Index length,
                        double* target);

}  // namespace barynet
