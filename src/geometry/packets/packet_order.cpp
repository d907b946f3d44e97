#include "packet_order.hpp"

#include <bit>

#include "barynet/geometry/streams.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "packets/packet_order.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace barynet::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// Halves a group along its longest side, again and again, in whole packets. A part of the group
/// is a bit for each row, so that few loops have an end to mispredict.
template <int D>
class PacketArranger {
 public:
  PacketArranger(const double* places, std::span<std::uint32_t> rows, Index lanes)
      : lanes_(lanes), next_(rows.data()) {
    const Index count = size_of(rows);
    std::ranges::copy(rows, given_.begin());
    Sides lower, sides;
    stream_bounds({places, count, D}, lower.data(), sides.data());
    for (int j = 0; j < D; ++j) sides[j] -= lower[j];
    const double per_unit = 255 / std::max(std::ranges::max(sides), 0x1p-1000);
    for (Index i = 0; i < count; ++i) {
      for (int j = 0; j < D; ++j) {
        const auto cell = static_cast<int>((places[i * D + j] - lower[j]) * per_unit);
        keys_[j][i] = static_cast<std::int8_t>(cell - 128);
      }
    }
    halve(~Part{0} >> (largest_group - count), count, sides);
  }

 private:
  using Sides = std::array<double, D>;
  __extension__ using Part = unsigned __int128;
  static_assert(largest_group == 128);

  static HWY_INLINE Index size(Part part) {
    return static_cast<Index>(hwy::PopCount(static_cast<std::uint64_t>(part)) +
                              hwy::PopCount(static_cast<std::uint64_t>(part >> 64)));
  }

  /// The rows whose keys pass `limit`.
  HWY_INLINE Part above(Index axis, int limit) const {
    const hn::ScalableTag<std::int8_t> tag;
    Part rows = 0;
    for (std::size_t first = 0; first < largest_group; first += hn::MaxLanes(tag)) {
      std::uint64_t bits = 0;
      hn::StoreMaskBits(tag, hn::LoadU(tag, &keys_[axis][first]) > hn::Set(tag, std::int8_t(limit)),
                        reinterpret_cast<std::uint8_t*>(&bits));
      rows |= Part{bits} << first;
    }
    return rows;
  }

  HWY_NOINLINE void halve(Part part, Index count, Sides sides) {
    if (count <= lanes_) return list(part, count);
    const auto axis = std::ranges::max_element(sides) - sides.begin();
    const Index half = first_half(count, lanes_);
    // The least key that leaves at most the second half above it, bit by bit.
    int cut = -128;
    for (int bit = 128; bit > 0; bit /= 2)
      cut += bit & -int{size(part & above(axis, cut + bit - 1)) > count - half};
    Part left = part & ~above(axis, cut);
    Part ties = cut > -128 ? left & above(axis, cut - 1) : left;
    left ^= ties;
    Part spare = ties;
    for (Index needed = half - size(left); needed > 0; --needed) spare &= spare - 1;
    left |= ties ^ spare;

    const double side = sides[axis];
    sides[axis] = side * static_cast<double>(half) / static_cast<double>(count);
    halve(left, half, sides);
    sides[axis] = side - sides[axis];
    halve(part ^ left, count - half, sides);
  }

  HWY_INLINE void list(Part part, Index count) {
    auto low = static_cast<std::uint64_t>(part), high = static_cast<std::uint64_t>(part >> 64);
    for (Index k = 0; k < count; ++k) {
      const std::uint64_t in_high = -std::uint64_t{low == 0};
      *next_++ = given_[std::countr_zero(low) + (std::countr_zero(high) & in_high)];
      high &= high + in_high;
      low &= low - 1;
    }
  }

  Index lanes_;
  std::uint32_t* next_;
  std::array<std::uint32_t, largest_group> given_;
  std::array<std::array<std::int8_t, largest_group>, D> keys_{};
};

void arrange_rows(MatrixView places, std::span<std::uint32_t> rows, Index lanes) {
  with_dimension<2, most_local_dimensions>(places.columns(), [&]<int D>() {
    if constexpr (D != any_dimension) PacketArranger<D>(places.data(), rows, lanes);
  });
}

}  // namespace barynet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace barynet {

HWY_EXPORT(arrange_rows);

void arrange_in_packets(MatrixView places, std::span<std::uint32_t> rows, Index lanes) {
  assert(size_of(rows) <= largest_group && places.rows() == size_of(rows));
  HWY_DYNAMIC_DISPATCH(arrange_rows)(places, rows, lanes);
}

}  // namespace barynet
#endif
