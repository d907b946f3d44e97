// Compiled once for each SIMD target, so it has no include guard.

#include "patch_lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace barynet::HWY_NAMESPACE {

/// Correlations stop falling at e⁻⁸⁰, which keeps their products clear of slow subnormal numbers.
inline constexpr double largest_exponent = 80;

/// e⁻ᵗ for t from 0 to `largest_exponent`, to a rounding or two. That range spares it half the
/// work of Highway's exponential.
HWY_INLINE Pack decay(Pack t) {
  // Adding this leaves the nearest integer, plus the exponent's bias, in the lowest bits.
  const Pack shifter = spread(0x1.8p52 + 1023);
  const Pack shifted = hn::MulAdd(t, spread(-std::numbers::log2e), shifter);
  const Pack halvings = shifter - shifted;
  // ln 2 in two parts, of which the first has exact products.
  const Pack rest = hn::MulAdd(halvings, spread(0x1.a39ef35793c76p-33),
                               hn::MulSub(halvings, spread(0x1.62e42feep-1), t));
  constexpr auto taylor = [] {
    std::array<double, 13> terms{1};
    for (int k = 1; k < 13; ++k) terms[k] = terms[k - 1] / k;
    return terms;
  }();
  const Pack square = rest * rest;
  Pack even = spread(taylor[12]);
  Pack odd = spread(taylor[11]);
#pragma GCC unroll 5
  for (int k = 10; k > 0; k -= 2) {
    even = hn::MulAdd(even, square, spread(taylor[k]));
    odd = hn::MulAdd(odd, square, spread(taylor[k - 1]));
  }
  const hn::RebindToUnsigned<LaneTag> bits;
  const Pack power = hn::BitCast(LaneTag(), hn::ShiftLeft<52>(hn::BitCast(bits, shifted)));
  return hn::MulAdd(hn::MulAdd(even, rest, odd) * rest, power, power);
}

template <Family F>
HWY_INLINE void correlate_as(Pack* entries, Index count, Pack* falls) {
  constexpr double rate = std::array{1.0, 3.0, 5.0, 0.5}[static_cast<int>(F)];
  const Pack one = spread(1);
  for (Index i = 0; i < count; ++i) {
    const Pack scaled = entries[i] * spread(rate);
    const Pack t =
        hn::Min(F == Family::gaussian ? scaled : hn::Sqrt(scaled), spread(largest_exponent));
    const Pack e = decay(t);
    if constexpr (F == Family::matern12) {
      entries[i] = e;
      // The cusp at a sample has no slope; zero is the mean of its sides.
      if (falls != nullptr) falls[i] = hn::IfThenElseZero(t > spread(0x1p-500), e / t);
    } else if constexpr (F == Family::matern32) {
      entries[i] = hn::MulAdd(t, e, e);
      if (falls != nullptr) falls[i] = spread(3) * e;
    } else if constexpr (F == Family::matern52) {
      entries[i] = hn::MulAdd(hn::MulAdd(t, spread(1.0 / 3), one) * t, e, e);
      if (falls != nullptr) falls[i] = spread(5.0 / 3) * hn::MulAdd(t, e, e);
    } else {
      entries[i] = e;
      if (falls != nullptr) falls[i] = e;
    }
  }
}

/// Replaces squared distances r² by correlations ρ. `falls`, if given, gets −ρ′(r) / r, so that
/// the gradient of ρ is minus the fall times the offset.
inline void correlate(Family family, Pack* entries, Index count, Pack* falls = nullptr) {
  switch (family) {
    case Family::matern12:
      return correlate_as<Family::matern12>(entries, count, falls);
    case Family::matern32:
      return correlate_as<Family::matern32>(entries, count, falls);
    case Family::matern52:
      return correlate_as<Family::matern52>(entries, count, falls);
    case Family::gaussian:
      return correlate_as<Family::gaussian>(entries, count, falls);
  }
}

HWY_INLINE std::array<double, pack_size> lanes_of(Pack pack) {
  std::array<double, pack_size> numbers;
  hn::StoreU(pack, LaneTag(), numbers.data());
  return numbers;
}

/// Adds up in the order of the lanes.
HWY_INLINE double sum_of_lanes(Pack pack) {
  const auto numbers = lanes_of(pack);
  return std::accumulate(numbers.begin(), numbers.end(), 0.0);
}

/// Writes `length` packs, `step` apart, down the rows of `out` from `first`, starting at `column`.
/// Lanes past the last row are dropped.
HWY_INLINE void store_rows(const Pack* packs, Index length, Index step, Matrix& out, Index first,
                           Index column = 0) {
  const auto* numbers = reinterpret_cast<const double*>(packs);
  for (Index lane = 0; lane < std::min(pack_size, out.rows() - first); ++lane) {
    double* row = &out(first + lane, column);
    for (Index k = 0; k < length; ++k) row[k] = numbers[k * step * pack_size + lane];
  }
}

}  // namespace barynet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
