#include "dense_kernels.hpp"

#include <bit>

#include "dense_pricer.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "index/dense_kernels.cpp"
#include <hwy/foreach_target.h>

#include "load_points-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace barynet::HWY_NAMESPACE {

void multiply_panels(const float* panels, Index count, Index depth, const float* factors,
                     float* scores) {
  constexpr Index block = DensePricer::block;
  const hn::CappedTag<float, dense_panel / 2> tag;
  const auto lanes = static_cast<Index>(hn::Lanes(tag));
  for (Index first = 0; first < count; first += 2 * lanes) {
    const float* x = panels + first / dense_panel * dense_panel * depth + first % dense_panel;
    hn::Vec<decltype(tag)> sums[block][2];
    for (auto& pair : sums) pair[0] = pair[1] = hn::Zero(tag);
    for (Index j = 0; j < depth; ++j, x += dense_panel) {
      const auto left = hn::LoadU(tag, x);
      const auto right = hn::LoadU(tag, x + lanes);
      for (Index k = 0; k < block; ++k) {
        const auto factor = hn::Set(tag, factors[j * block + k]);
        sums[k][0] = hn::MulAdd(left, factor, sums[k][0]);
        sums[k][1] = hn::MulAdd(right, factor, sums[k][1]);
      }
    }
#pragma GCC unroll 6
    for (Index k = 0; k < block; ++k) {
      hn::StoreU(sums[k][0], tag, scores + k * count + first);
      hn::StoreU(sums[k][1], tag, scores + k * count + first + lanes);
    }
  }
}

void collect_low_scores(const float* scores, Index count, float most, std::vector<Slot>& slots) {
  const hn::CappedTag<float, 16> tag;
  const auto limit = hn::Set(tag, most);
  for (Index first = 0; first < count; first += static_cast<Index>(hn::Lanes(tag))) {
    for (unsigned rest = bits_of(tag, hn::LoadU(tag, scores + first) <= limit); rest != 0;
         rest &= rest - 1) {
      slots.push_back(static_cast<Slot>(first + std::countr_zero(rest)));
    }
  }
}

}  // namespace barynet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace barynet {

HWY_EXPORT(multiply_panels);
HWY_EXPORT(collect_low_scores);

void multiply_panels(const float* panels, Index count, Index depth, const float* factors,
                     float* scores) {
  HWY_DYNAMIC_DISPATCH(multiply_panels)(panels, count, depth, factors, scores);
}

void collect_low_scores(const float* scores, Index count, float most, std::vector<Slot>& slots) {
  HWY_DYNAMIC_DISPATCH(collect_low_scores)(scores, count, most, slots);
}

}  // namespace barynet
#endif
