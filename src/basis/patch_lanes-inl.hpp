// Compiled once for each SIMD target, so it has no include guard.

HWY_BEFORE_NAMESPACE();
namespace barynet::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using LaneTag = hn::CappedTag<double, 8>;
/// One number from each of several problems of the same shape.
using Pack = hn::Vec<LaneTag>;
inline constexpr auto pack_size = static_cast<Index>(hn::MaxLanes(LaneTag()));

HWY_INLINE Pack spread(double value) { return hn::Set(LaneTag(), value); }

/// Of a normal, positive number, to within a rounding. Two Newton steps take half as long as the
/// divider.
HWY_INLINE Pack positive_root(Pack x) {
#if HWY_TARGET == HWY_AVX3
  const Pack inverse{_mm512_maskz_rsqrt14_pd(0xFF, x.raw)};
  Pack root = x * inverse, half_inverse = inverse * spread(0.5);
  const Pack error = hn::NegMulAdd(root, half_inverse, spread(0.5));
  root = hn::MulAdd(root, error, root);
  half_inverse = hn::MulAdd(half_inverse, error, half_inverse);
  return hn::MulAdd(hn::NegMulAdd(root, root, x), half_inverse, root);
#else
  return hn::Sqrt(x);
#endif
}

class Packs {
 public:
  explicit Packs(Index count) : packs_(hwy::AllocateAligned<Pack>(count + 1)) {}
  Pack& operator[](Index i) const { return packs_[i]; }
  [[nodiscard]] Pack* data() const { return packs_.get(); }

 private:
  hwy::AlignedFreeUniquePtr<Pack[]> packs_;
};

/// `entry(lane)` in each lane.
template <class Entry>
HWY_INLINE Pack gathered(const Entry& entry) {
  alignas(Pack) double numbers[pack_size];
  for (Index lane = 0; lane < pack_size; ++lane) numbers[lane] = entry(lane);
  return hn::Load(LaneTag(), numbers);
}

/// One lane of a pack in memory. A load of the pack must wait until such stores have settled, so
/// many packs are best filled before any is read.
HWY_INLINE void set_lane(Pack& pack, Index lane, double number) {
  __builtin_memcpy(reinterpret_cast<char*>(&pack) + lane * sizeof number, &number, sizeof number);
}

HWY_INLINE Pack pack_dot(const Pack* a, const Pack* b, Index length) {
  Pack even = spread(0);
  Pack odd = spread(0);
  Index j = 0;
  for (; j + 1 < length; j += 2) {
    even = hn::MulAdd(a[j], b[j], even);
    odd = hn::MulAdd(a[j + 1], b[j + 1], odd);
  }
  if (j < length) even = hn::MulAdd(a[j], b[j], even);
  return even + odd;
}

using FourPacks = std::array<Pack, 4>;

/// Four sums at once keep the multipliers busy, and share their loads of `a`.
HWY_INLINE FourPacks four_dots(const Pack* a, const std::array<const Pack*, 4>& b, Index length) {
  FourPacks sums{spread(0), spread(0), spread(0), spread(0)};
  for (Index j = 0; j < length; ++j) {
    for (Index k = 0; k < 4; ++k) sums[k] = hn::MulAdd(a[j], b[k][j], sums[k]);
  }
  return sums;
}

/// A symmetric matrix for each lane, by its lower triangle, and then its Cholesky factor.
template <int Order>
class PackedTriangle {
 public:
  explicit PackedTriangle(Index order) : order_(order), entries_(order * (order + 1) / 2) {}

  [[nodiscard]] HWY_INLINE Pack* row(Index i) const { return &entries_[place_in_triangle(i, 0)]; }

  /// Sets the matrix to the products of these rows, one for each monomial, with each other.
  void set_products(const Monomials& plan, const Pack* rows, Index length) const {
    constexpr Index cached = 64;  // Of each row at a time
    for (Index first = 0; first < length; first += cached) {
      const auto part = [&](Index i) HWY_ATTR { return rows + i * length + first; };
      for (const auto& [i, others] : plan.products) {
        FourPacks sums =
            four_dots(part(i), {part(others[0]), part(others[1]), part(others[2]), part(others[3])},
                      std::min(cached, length - first));
        for (Index k = 0; k < 4 && first > 0; ++k) sums[k] += row(i)[others[k]];
        for (Index k = 0; k < 4; ++k) row(i)[others[k]] = sums[k];
      }
    }
    for (const auto [place, original] : plan.repeats) entries_[place] = entries_[original];
  }

  /// A singular matrix gets pivots at the level of rounding. The diagonal is kept inverted.
  void factor() const {
    factor([this](Index i, Index k) HWY_ATTR { return row(i)[k]; });
  }
  /// Of the matrix with this `entry(row, column)`. Each is found as it is needed, in the time that
  /// the last pivot takes.
  template <class Entry>
  HWY_INLINE void factor(const Entry& entry) const {
    for (Index k = 0; k < order_; ++k) {
      Pack* top = row(k);
      const Pack own = entry(k, k);
      const Pack least = hn::MulAdd(own, spread(0x1p-46), spread(0x1p-80));
      const Pack pivot = top[k] = spread(1) / hn::Sqrt(hn::Max(own - pack_dot(top, top, k), least));
      Index i = k + 1;
      for (; i + 4 <= order_; i += 4) {
        const FourPacks sums = four_dots(top, four_rows(i), k);
        for (Index a = 0; a < 4; ++a) row(i + a)[k] = (entry(i + a, k) - sums[a]) * pivot;
      }
      for (; i < order_; ++i) row(i)[k] = (entry(i, k) - pack_dot(row(i), top, k)) * pivot;
    }
  }

  HWY_INLINE void solve_lower(Pack* x) const {
    Index i = 0;
    for (; Order == any_dimension && i + 4 <= order_; i += 4) {
      const auto rows = four_rows(i);
      FourPacks sums = four_dots(x, rows, i);
      for (Index a = 0; a < 4; ++a) {
        const Pack known = x[i + a] = (x[i + a] - sums[a]) * rows[a][i + a];
        for (Index b = a + 1; b < 4; ++b) sums[b] = hn::MulAdd(rows[b][i + a], known, sums[b]);
      }
    }
    for (; i < order_; ++i) {
      Pack sum = x[i];
      for (Index k = 0; k < i; ++k) sum = hn::NegMulAdd(row(i)[k], x[k], sum);
      x[i] = sum * row(i)[i];
    }
  }
  HWY_INLINE void solve_upper(Pack* x) const {
    Index i = order_ - 1;
    for (; Order == any_dimension && i >= 3; i -= 4) {
      const Index first = i - 3;
      const auto rows = four_rows(first);
      FourPacks known{x[first], x[first + 1], x[first + 2], x[first + 3]};
      for (Index a = 3; a >= 0; --a) {
        x[first + a] = known[a] = known[a] * rows[a][first + a];
        for (Index b = 0; b < a; ++b)
          known[b] = hn::NegMulAdd(rows[a][first + b], known[a], known[b]);
      }
      for (Index k = 0; k < first; ++k) {
        Pack rest = x[k];
        for (Index a = 3; a >= 0; --a) rest = hn::NegMulAdd(rows[a][k], known[a], rest);
        x[k] = rest;
      }
    }
    for (; i >= 0; --i) {
      const Pack known = x[i] = x[i] * row(i)[i];
      for (Index k = 0; k < i; ++k) x[k] = hn::NegMulAdd(row(i)[k], known, x[k]);
    }
  }
  HWY_INLINE void solve(Pack* x) const {
    solve_lower(x);
    solve_upper(x);
  }

 private:
  [[nodiscard]] HWY_INLINE std::array<const Pack*, 4> four_rows(Index first) const {
    return {row(first), row(first + 1), row(first + 2), row(first + 3)};
  }

  Dimension<Order> order_;
  Packs entries_;
};

}  // namespace barynet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
