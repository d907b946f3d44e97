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

constexpr hn::CappedTag<float, 16> score_tag;
constexpr Index score_lanes = hn::MaxLanes(score_tag);

void find_group_minima(const float* scores, Index count, std::span<float> minima) {
  for (Index panel = 0; panel < size_of(minima); panel += dense_panel) {
    hn::Vec<decltype(score_tag)> least[dense_panel / score_lanes];
    for (auto& some : least) some = hn::Set(score_tag, std::numeric_limits<float>::infinity());
    for (Index first = panel; first < count; first += size_of(minima)) {
      for (Index k = 0; k < dense_panel / score_lanes; ++k)
        least[k] = hn::Min(least[k], hn::LoadU(score_tag, scores + first + k * score_lanes));
    }
    for (Index k = 0; k < dense_panel / score_lanes; ++k)
      hn::StoreU(least[k], score_tag, &minima[panel + k * score_lanes]);
  }
}

void collect_low_scores(const float* scores, Index count, float most, std::vector<Slot>& slots) {
  const auto limit = hn::Set(score_tag, most);
  for (Index first = 0; first < count; first += dense_panel) {
    const auto is_low = [&](Index k)
                            HWY_ATTR { return hn::LoadU(score_tag, scores + first + k) <= limit; };
    auto any = is_low(0);
    for (Index k = score_lanes; k < dense_panel; k += score_lanes) any = hn::Or(any, is_low(k));
    if (hn::AllFalse(score_tag, any)) continue;
    std::uint32_t low = 0;
    for (Index k = 0; k < dense_panel; k += score_lanes) low |= bits_of(score_tag, is_low(k)) << k;
    for (; low != 0; low &= low - 1)
      slots.push_back(static_cast<Slot>(first + std::countr_zero(low)));
  }
}

}  // namespace barynet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace barynet {

HWY_EXPORT(multiply_panels);
HWY_EXPORT(find_group_minima);
HWY_EXPORT(collect_low_scores);

void multiply_panels(const float* panels, Index count, Index depth, const float* factors,
                     float* scores) {
  HWY_DYNAMIC_DISPATCH(multiply_panels)(panels, count, depth, factors, scores);
}

void find_group_minima(const float* scores, Index count, std::span<float> minima) {
  HWY_DYNAMIC_DISPATCH(find_group_minima)(scores, count, minima);
}

void collect_low_scores(const float* scores, Index count, float most, std::vector<Slot>& slots) {
  HWY_DYNAMIC_DISPATCH(collect_low_scores)(scores, count, most, slots);
}

}  // namespace barynet
#endif
