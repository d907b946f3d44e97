#include "barynet/basis/dual_basis.hpp"

#include <algorithm>
#include <cmath>

namespace barynet {

double remove_component(const double* axis, double* vector, Index length) {
  double along = 0;
  if (length < 16) {
    along = dot(axis, vector, length);
  } else {
#pragma omp simd reduction(+ : along) simdlen(8)
    for (Index j = 0; j < length; ++j) along += axis[j] * vector[j];
  }
  add_multiple(-along, axis, vector, length);
  return along;
}

Index to_dual_basis(std::span<double> rows, Index columns) {
  const Index count = size_of(rows) / columns;
  const auto row = [&](Index i) { return rows.data() + i * columns; };
  // Gram-Schmidt gives rows = L Q, and the duals solve Lᵀ D = Q.
  thread_local std::vector<double> lower;
  lower.assign(count * count, 0);
  Index rank = 0;
  for (Index i = 0; i < count; ++i) {
    const double whole = dot(row(i), row(i), columns);
    double left = whole;
    for (int pass = 0; pass < 2 && (pass == 0 || left < whole / 64); ++pass) {
      for (Index k = 0; k < i; ++k)
        lower[k * count + i] += remove_component(row(k), row(i), columns);
      left = dot(row(i), row(i), columns);
    }
    const bool independent = left > 0x1p-104 * whole && left > 0x1p-900;
    const double inverse = independent ? 1 / std::sqrt(left) : 0;
    for (Index j = 0; j < columns; ++j) row(i)[j] *= inverse;
    lower[i * count + i] = inverse;
    rank += static_cast<Index>(independent);
  }
  for (Index i = count - 1; i >= 0; --i) {
    for (Index k = i + 1; k < count; ++k)
      add_multiple(-lower[i * count + k], row(k), row(i), columns);
    for (Index j = 0; j < columns; ++j) row(i)[j] *= lower[i * count + i];
  }
  return rank;
}

}  // namespace barynet
