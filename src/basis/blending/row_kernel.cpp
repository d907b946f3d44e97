#include "row_kernel.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "blending/row_kernel.cpp"
#include <hwy/foreach_target.h>  // IWYU pragma: keep
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace barynet::HWY_NAMESPACE {

void subtract_four(const double* factors, const double* rows, Index stride, Index length,
                   double* target) {
  const double a = factors[0], b = factors[1], c = factors[2], d = factors[3];
#pragma omp simd
  for (Index j = 0; j < length; ++j) {
    target[j] = target[j] - a * rows[j] - b * rows[stride + j] - c * rows[2 * stride + j] -
                d * rows[3 * stride + j];
  }
}

}  // namespace barynet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace barynet {

HWY_EXPORT(subtract_four);

void subtract_four_rows(const double* factors, const double* rows, Index stride, Index length,
                        double* target) {
  HWY_DYNAMIC_DISPATCH(subtract_four)(factors, rows, stride, length, target);
}

}  // namespace barynet
#endif
