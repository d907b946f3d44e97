#pragma once

#include <span>

#include "barynet/core/matrix.hpp"

namespace barynet {

/// Replaces the rows by their duals: the vectors in their span whose product with their own row is
/// one, and with every other row zero. These are the columns of the pseudo-inverse. A row that
/// depends on earlier ones, to within rounding, gets zeros. Returns the rank.
Index to_dual_basis(std::span<double> rows, Index columns);

[[nodiscard]] inline double dot(const double* a, const double* b, Index length) {
  double sum = 0;
  for (Index j = 0; j < length; ++j) sum += a[j] * b[j];
  return sum;
}

inline void add_multiple(double factor, const double* addend, double* sum, Index length) {
  for (Index j = 0; j < length; ++j) sum[j] += factor * addend[j];
}

/// Takes from `vector` its part along a unit `axis`, and returns that part's length.
double remove_component(const double* axis, double* vector, Index length);

}  // namespace barynet
