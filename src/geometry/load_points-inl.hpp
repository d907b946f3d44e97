// Compiled once for each SIMD target, hence the toggling guard.
#if defined(BARYNET_LOAD_POINTS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef BARYNET_LOAD_POINTS_INL
#undef BARYNET_LOAD_POINTS_INL
#else
#define BARYNET_LOAD_POINTS_INL
#endif

#include <hwy/highway.h>

#include <algorithm>

#include "barynet/geometry/kd_tree.hpp"

HWY_BEFORE_NAMESPACE();
namespace barynet::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// Loads the points from slot `first`, one to a lane; lanes from `end` on repeat the last point.
template <int D, class Tag>
HWY_INLINE void load_points(Tag tag, const double* points, Slot first, Slot end, hn::Vec<Tag>* x) {
  const double* from = points + Index{first} * D;
  if constexpr (D <= 4) {
    if (first + hn::Lanes(tag) <= end) {
      if constexpr (D == 2) hn::LoadInterleaved2(tag, from, x[0], x[1]);
      if constexpr (D == 3) hn::LoadInterleaved3(tag, from, x[0], x[1], x[2]);
      if constexpr (D == 4) hn::LoadInterleaved4(tag, from, x[0], x[1], x[2], x[3]);
      return;
    }
  }
  double columns[D][hn::MaxLanes(tag)];
  for (Slot lane = 0; lane < hn::Lanes(tag); ++lane) {
    for (int j = 0; j < D; ++j) columns[j][lane] = from[std::min(lane, end - first - 1) * D + j];
  }
  for (int j = 0; j < D; ++j) x[j] = hn::LoadU(tag, columns[j]);
}

/// A bit for each of up to eight lanes.
template <class Tag>
HWY_INLINE unsigned bits_of(Tag tag, hn::Mask<Tag> mask) {
  std::uint8_t bits[8];
  hn::StoreMaskBits(tag, mask, bits);
  return bits[0];
}

}  // namespace barynet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
