// Compiled once for each SIMD target, so it has no include guard.

HWY_BEFORE_NAMESPACE();
namespace barynet::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using LaneTag = hn::CappedTag<double, 4>;
/// One number from each of several problems of the same shape.
using Pack = hn::Vec<LaneTag>;
inline constexpr auto pack_size = static_cast<Index>(hn::MaxLanes(LaneTag()));

HWY_INLINE Pack spread(double value) { return hn::Set(LaneTag(), value); }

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

/// A symmetric matrix for each lane, by its lower triangle, and then its Cholesky factor.
template <int Order>
class PackedTriangle {
 public:
  explicit PackedTriangle(Index order) : order_(order), entries_(order * (order + 1) / 2) {}

  [[nodiscard]] HWY_INLINE Pack* row(Index i) const { return &entries_[i * (i + 1) / 2]; }

  /// Sets the matrix to the products of these rows with each other. They must be followed by two
  /// more rows of finite numbers.
  void set_products(const Pack* rows, Index length) const {
    for (Index i = 0; i < order_; i += 3) {
      for (Index k = 0; k <= i; k += 3) {
        Pack sums[3][3];
        for (auto& three : sums) three[0] = three[1] = three[2] = spread(0);
        for (Index j = 0; j < length; ++j) {
          for (Index a = 0; a < 3; ++a) {
            for (Index b = 0; b < 3; ++b) {
              sums[a][b] =
                  hn::MulAdd(rows[(i + a) * length + j], rows[(k + b) * length + j], sums[a][b]);
            }
          }
        }
#pragma GCC unroll 9
        for (Index entry = 0; entry < 9; ++entry) {
          const Index a = entry / 3;
          const Index b = entry % 3;
          if (i + a < order_ && k + b <= i + a) row(i + a)[k + b] = sums[a][b];
        }
      }
    }
  }

  /// A singular matrix gets pivots at the level of rounding. The diagonal is kept inverted.
  void factor() const {
    for (Index k = 0; k < order_; ++k) {
      Pack* top = row(k);
      const Pack least = hn::MulAdd(top[k], spread(0x1p-46), spread(0x1p-80));
      top[k] = spread(1) / hn::Sqrt(hn::Max(top[k] - pack_dot(top, top, k), least));
      for (Index i = k + 1; i < order_; ++i) {
        row(i)[k] = (row(i)[k] - pack_dot(row(i), top, k)) * top[k];
      }
    }
  }

  HWY_INLINE void solve_lower(Pack* x) const {
    for (Index i = 0; i < order_; ++i) {
      Pack sum = x[i];
      for (Index k = 0; k < i; ++k) sum = hn::NegMulAdd(row(i)[k], x[k], sum);
      x[i] = sum * row(i)[i];
    }
  }
  HWY_INLINE void solve_upper(Pack* x) const {
    for (Index i = order_ - 1; i >= 0; --i) {
      const Pack known = x[i] = x[i] * row(i)[i];
      for (Index k = 0; k < i; ++k) x[k] = hn::NegMulAdd(row(i)[k], known, x[k]);
    }
  }
  HWY_INLINE void solve(Pack* x) const {
    solve_lower(x);
    solve_upper(x);
  }

 private:
  Dimension<Order> order_;
  Packs entries_;
};

}  // namespace barynet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
