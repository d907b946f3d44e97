#include "chart_kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sheet/chart_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace barynet::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Tag = hn::CappedTag<double, chart_block>;
using V = hn::Vec<Tag>;
constexpr Tag tag{};
constexpr Index lanes = hn::MaxLanes(tag);

HWY_INLINE double total(V x) { return hn::GetLane(hn::SumOfLanes(tag, x)); }

HeightSums sum_heights(const Heights& heights, const double* weights) {
  V moments[5][5], right[3][3];
  for (int a = 0; a < 5; ++a) {
    for (int b = 0; b < 5; ++b) moments[a][b] = right[a % 3][b % 3] = hn::Zero(tag);
  }
  for (Index i = 0; i < size_of(heights.u); i += lanes) {
    const V u = hn::LoadU(tag, &heights.u[i]), v = hn::LoadU(tag, &heights.v[i]);
    const V height = hn::LoadU(tag, &heights.height[i]);
    V along = hn::LoadU(tag, weights + i);
#pragma GCC unroll 5
    for (int a = 0; a < 5; ++a, along *= u) {
      V term = along;
#pragma GCC unroll 5
      for (int b = 0; a + b < 5; ++b, term *= v) {
        moments[a][b] += term;
        if (a + b < 3) right[a][b] = hn::MulAdd(term, height, right[a][b]);
      }
    }
  }
  HeightSums sums{{},
                  {total(right[0][0]), total(right[1][0]), total(right[0][1]), total(right[2][0]),
                   total(right[1][1]), total(right[0][2])}};
  for (int a = 0; a < 5; ++a) {
    for (int b = 0; a + b < 5; ++b) sums.moments[a][b] = total(moments[a][b]);
  }
  return sums;
}

double find_residuals(const Heights& heights, const Quadric& quadric, const double* weights,
                      double* residuals) {
  V c[6], squares = hn::Zero(tag);
  for (int k = 0; k < 6; ++k) c[k] = hn::Set(tag, quadric.terms[k]);
  for (Index i = 0; i < size_of(heights.u); i += lanes) {
    const V u = hn::LoadU(tag, &heights.u[i]), v = hn::LoadU(tag, &heights.v[i]);
    const V residual = hn::LoadU(tag, &heights.height[i]) -
                       (c[0] + u * (c[1] + c[3] * u + c[4] * v) + v * (c[2] + c[5] * v));
    hn::StoreU(residual, tag, residuals + i);
    squares = hn::MulAdd(hn::LoadU(tag, weights + i) * residual, residual, squares);
  }
  return total(squares);
}

Index narrow_gaps(const Heights& places, Index chosen, double* gaps) {
  const std::array columns{places.u.data(), places.v.data(), places.height.data()};
  V from[3], widest = hn::Set(tag, -1.0), where = hn::Zero(tag), numbers = hn::Iota(tag, 0);
  for (int j = 0; j < 3; ++j) from[j] = hn::Set(tag, columns[j][chosen]);
  for (Index i = 0; i < size_of(places.u); i += lanes, numbers += hn::Set(tag, lanes)) {
    V squared = hn::Zero(tag);
    for (int j = 0; j < 3; ++j) {
      const V step = hn::LoadU(tag, columns[j] + i) - from[j];
      squared = hn::MulAdd(step, step, squared);
    }
    const V gap = hn::Min(hn::LoadU(tag, gaps + i), squared);
    hn::StoreU(gap, tag, gaps + i);
    where = hn::IfThenElse(gap > widest, numbers, where);
    widest = hn::Max(widest, gap);
  }
  where = hn::IfThenElse(widest == hn::MaxOfLanes(tag, widest), where, numbers);
  return static_cast<Index>(hn::GetLane(hn::MinOfLanes(tag, where)));
}

}  // namespace barynet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace barynet {

HWY_EXPORT(find_residuals);
HWY_EXPORT(narrow_gaps);
HWY_EXPORT(sum_heights);

HeightSums sum_heights(const Heights& heights, const double* weights) {
  return HWY_DYNAMIC_DISPATCH(sum_heights)(heights, weights);
}

double find_residuals(const Heights& heights, const Quadric& quadric, const double* weights,
                      double* residuals) {
  return HWY_DYNAMIC_DISPATCH(find_residuals)(heights, quadric, weights, residuals);
}

Index narrow_gaps(const Heights& places, Index chosen, double* gaps) {
  return HWY_DYNAMIC_DISPATCH(narrow_gaps)(places, chosen, gaps);
}

}  // namespace barynet
#endif
