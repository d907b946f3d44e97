// Compiled once for each SIMD target, hence the toggling guard.
#if defined(BARYNET_LOAD_POINTS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef BARYNET_LOAD_POINTS_INL
#undef BARYNET_LOAD_POINTS_INL
#else
#define BARYNET_LOAD_POINTS_INL
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <bit>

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

template <int D, class V>
HWY_INLINE V lane_dot(const V* a, const V* b) {
  V sum = a[0] * b[0];
  for (int j = 1; j < D; ++j) sum = hn::MulAdd(a[j], b[j], sum);
  return sum;
}

/// A bit for each of up to sixteen lanes.
template <class Tag>
HWY_INLINE unsigned bits_of(Tag tag, hn::Mask<Tag> mask) {
  std::uint8_t bits[8];
  hn::StoreMaskBits(tag, mask, bits);
  return hn::MaxLanes(tag) > 8 ? bits[0] | bits[1] << 8 : bits[0];
}

/// The places of each byte's set bits.
inline constexpr auto set_bits = [] {
  std::array<std::array<std::uint8_t, 8>, 256> places{};
  for (unsigned byte = 0; byte < 256; ++byte) {
    for (unsigned rest = byte, k = 0; rest != 0; rest &= rest - 1)
      places[byte][k++] = static_cast<std::uint8_t>(std::countr_zero(rest));
  }
  return places;
}();

/// Moves the lanes of a mask to the front, of one vector after another.
template <class Tag>
class Compactor {
 public:
  static constexpr hn::Rebind<std::uint32_t, Tag> whole{};

  HWY_INLINE explicit Compactor(hn::Mask<Tag> kept) : Compactor(bits_of(Tag(), kept)) {}
  HWY_INLINE explicit Compactor(unsigned kept) : count(static_cast<Index>(hwy::PopCount(kept))) {
#if HWY_TARGET == HWY_AVX3
    const std::uint8_t bits[8] = {std::uint8_t(kept), std::uint8_t(kept >> 8)};
    // Compressing doubles, or straight to memory, is very slow on some processors.
    order_ = hn::Compress(hn::Iota(whole, 0), hn::LoadMaskBits(whole, bits));
#else
    // Highway's own table is copied to the stack on each call.
    const hn::Rebind<std::uint8_t, Tag> bytes;
    order_ = hn::PromoteTo(whole, hn::LoadU(bytes, set_bits[kept].data()));
#endif
  }

  /// It writes a whole vector.
  HWY_INLINE void store(hn::Vec<Tag> vector, hn::TFromD<Tag>* to) const {
    if constexpr (sizeof(*to) == sizeof(std::uint32_t)) {
      hn::StoreU(hn::TableLookupLanes(vector, hn::IndicesFromVec(Tag(), order_)), Tag(), to);
    } else {
      const auto order = hn::PromoteTo(hn::RebindToUnsigned<Tag>(), order_);
      hn::StoreU(hn::TableLookupLanes(vector, hn::IndicesFromVec(Tag(), order)), Tag(), to);
    }
  }
  HWY_INLINE void store_slots(hn::Vec<decltype(whole)> slots, Slot* to) const {
    hn::StoreU(hn::TableLookupLanes(slots, hn::IndicesFromVec(whole, order_)), whole, to);
  }

  Index count;

 private:
  hn::Vec<decltype(whole)> order_;
};

/// Lists the positions below `count` that pass, and returns their number. `test(first)` judges a
/// vector of them, and must fail the 64 from `count` on. Up to 16 more entries may be spoilt.
template <class Tag, class Test>
HWY_INLINE Index list_lanes(Tag tag, Index count, std::uint32_t* positions, const Test& test) {
  constexpr Index lanes = hn::MaxLanes(tag);
  Index listed = 0;
#if HWY_TARGET == HWY_AVX3
  const hn::Rebind<std::uint32_t, Tag> whole;
  auto numbers = hn::Iota(whole, 0);
  for (Index first = 0; first < count; first += lanes, numbers = numbers + hn::Set(whole, lanes)) {
    const auto passed = hn::RebindMask(whole, test(first));
    // Compressing straight to memory is very slow on some processors.
    hn::StoreU(hn::Compress(numbers, passed), whole, positions + listed);
    listed += static_cast<Index>(hn::CountTrue(whole, passed));
  }
#else
  for (Index block = 0; block < count; block += 64) {
    std::uint64_t passed = 0;
    for (Index offset = 0; offset < 64; offset += lanes)
      passed |= std::uint64_t{bits_of(tag, test(block + offset))} << offset;
    // Eight at a time, overrunning, so that the loop's end is easier to predict.
    std::uint32_t* next = positions + listed;
    listed += std::popcount(passed);
    for (; passed != 0; next += 8) {
      for (int k = 0; k < 8; ++k, passed &= passed - 1) next[k] = block + std::countr_zero(passed);
    }
  }
#endif
  return listed;
}

}  // namespace barynet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
