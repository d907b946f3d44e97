// Compiled once for each SIMD target, hence the toggling guard.
#if defined(BARYNET_CONTENDERS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef BARYNET_CONTENDERS_INL
#undef BARYNET_CONTENDERS_INL
#else
#define BARYNET_CONTENDERS_INL
#endif

#include "barynet/geometry/sample_index.hpp"
#include "barynet/geometry/shortlist.hpp"
#include "index/load_points-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace barynet::HWY_NAMESPACE {

/// Empty unless set.
template <int D>
struct FixedBox {
  std::array<double, D> lower{infinity};
  std::array<double, D> upper{-infinity};

  [[nodiscard]] std::array<double, D> middle() const {
    std::array<double, D> middle;
    for (int j = 0; j < D; ++j) middle[j] = (lower[j] + upper[j]) / 2;
    return middle;
  }
  /// By this share of its diagonal, on every side.
  [[nodiscard]] FixedBox widened(double share) const {
    const double margin = share * std::sqrt(squared_distance(lower.data(), upper.data(), D));
    FixedBox box = *this;
    for (int j = 0; j < D; ++j) box.lower[j] -= margin, box.upper[j] += margin;
    return box;
  }
  [[nodiscard]] bool contains(const FixedBox& box) const {
    return std::ranges::equal(lower, box.lower, std::less_equal()) &&
           std::ranges::equal(box.upper, upper, std::less_equal());
  }
};

/// Lists the samples that may be among the K nearest to some point of a box: all but those that K
/// *rivals*, the nearest to its middle, beat all over it. Far from the samples these are far fewer
/// than a bound on the distance would leave. One walk of the tree pools the contenders for a wider
/// box, from which those of the next boxes are sifted.
template <int D, int K>
class Contenders {
 public:
  /// A rival must be nearer by `lead` times its greatest squared distance from the box.
  Contenders(const SampleIndex& index, double lead) : index_(index), lead_(lead) {
    assert(index.held() >= K);
  }

  /// False if they are more than `limit`.
  bool list(const FixedBox<D>& box, Index limit, std::vector<Slot>& slots) {
    if (!pooled_.contains(box) && !fill_pool(box)) return false;
    choose_rivals(box.middle());
    contest(box);
    slots.clear();
    sift_pool([&](const V* x) HWY_ATTR { return contend(x); },
              [&](Slot slot) { slots.push_back(slot); });
    return size_of(slots) <= limit;
  }

  /// Of the last box listed.
  [[nodiscard]] std::span<const Slot> rivals() const { return rivals_; }

 private:
  using Tag = hn::CappedTag<double, 8>;
  using V = hn::Vec<Tag>;
  static constexpr Tag tag{};
  static constexpr Index lanes = hn::MaxLanes(Tag());
  // Sifting a pool this large takes about as long as a walk.
  static constexpr Index largest_pool = 4096;
  static constexpr double widest = 1;  // Of a pool's margin, in diagonals of the box

  static HWY_INLINE V square(V x) { return x * x; }

  void choose_rivals(const std::array<double, D>& middle) {
    const auto squared = [&](const V* x) HWY_ATTR {
      V sum = hn::Zero(tag);
      for (int j = 0; j < D; ++j) sum = sum + square(x[j] - hn::Set(tag, middle[j]));
      return sum;
    };
    // Each lane has a sample as near as its own least, which leaves few to be ranked.
    V least = hn::Set(tag, infinity), x[D];
    for (Index first = 0; first + lanes <= size_of(pool_) && K <= lanes; first += lanes)
      least = hn::Min(least, squared(load(first, x)));
    const V cutoff = (K == 1 ? hn::MinOfLanes(tag, least) : hn::MaxOfLanes(tag, least)) *
                     hn::Set(tag, 1 + distance_rounding);
    best_.restart(index_.points(), K);
    sift_pool([&](const V* x) HWY_ATTR { return squared(x) <= cutoff; },
              [&](Slot slot) {
                best_.offer(squared_distance(index_.point(slot), middle.data(), D), slot);
              });
    assert(size_of(best_.finish()) == K);
    for (int k = 0; k < K; ++k) rivals_[k] = best_.finish()[k].slot;
  }

  bool fill_pool(const FixedBox<D>& box) {
    std::ranges::copy(index_.nearest({box.middle().data(), 1, D}, K).slots, rivals_.begin());
    contest(box.widened(widening_));
    pool_.clear();
    const bool fits = walk(0);
    pooled_ = fits ? box_ : FixedBox<D>{};
    // A pool grows with up to the fourth power of its box.
    if (4 * size_of(pool_) > largest_pool) widening_ /= 2;
    if (16 * size_of(pool_) < largest_pool) widening_ = std::min(1.5 * widening_ + 0.01, widest);
    for (int j = 0; j < D && fits; ++j) {
      columns_[j].resize(size_of(pool_) + lanes);
      for (Index i = 0; i < size_of(pool_); ++i)
        columns_[j][i] = index_.points().data()[Index{pool_[i]} * D + j];
    }
    return fits;
  }

  void contest(const FixedBox<D>& box) {
    box_ = box;
    for (int k = 0; k < K; ++k) {
      const double* x = index_.point(rivals_[k]);
      leads_[k] = 0;
      for (int j = 0; j < D; ++j) {
        from_lower_[k][j] = squared_distance(x + j, &box.lower[j], 1);
        from_upper_[k][j] = squared_distance(x + j, &box.upper[j], 1);
        leads_[k] += lead_ * std::max(from_lower_[k][j], from_upper_[k][j]);
      }
    }
  }

  /// The lanes whose sample some rival fails to beat. A difference of squared distances is linear
  /// in the place and a sum over the axes, so each axis takes its worse end.
  HWY_INLINE hn::Mask<Tag> contend(const V* x) const {
    V spare = hn::Set(tag, -infinity);
    for (int k = 0; k < K; ++k) {
      V own = hn::Set(tag, leads_[k]);
      for (int j = 0; j < D; ++j) {
        own = own -
              hn::Min(square(x[j] - hn::Set(tag, box_.lower[j])) - hn::Set(tag, from_lower_[k][j]),
                      square(x[j] - hn::Set(tag, box_.upper[j])) - hn::Set(tag, from_upper_[k][j]));
      }
      spare = hn::Max(spare, own);
    }
    return spare >= hn::Zero(tag);
  }

  /// The same for the best point of a node's box.
  [[nodiscard]] HWY_INLINE bool contends(Index node) const {
    const double* lower = index_.tree().corners.data() + 2 * D * node;
    double spare = -infinity;
    for (int k = 0; k < K; ++k) {
      double own = leads_[k];
      for (int j = 0; j < D; ++j) {
        own -=
            std::min(squared_gap(&box_.lower[j], lower + j, lower + D + j, 1) - from_lower_[k][j],
                     squared_gap(&box_.upper[j], lower + j, lower + D + j, 1) - from_upper_[k][j]);
      }
      spare = std::max(spare, own);
    }
    return spare >= 0;
  }

  bool walk(Index node) {
    const auto [first, last, right] = index_.tree().nodes[node];
    if (right != 0) {
      const bool left_contends = contends(node + 1), right_contends = contends(right);
      return (!left_contends || walk(node + 1)) && (!right_contends || walk(right));
    }
    std::uint64_t passed = 0;
    for (Slot slot = first; slot < last; slot += lanes) {
      V x[D];
      load_points<D>(tag, index_.points().data(), slot, index_.held(), x);
      passed |= std::uint64_t{bits_of(tag, contend(x))} << (slot - first);
    }
    for (passed &= (std::uint64_t{1} << (last - first)) - 1; passed != 0; passed &= passed - 1)
      pool_.push_back(first + std::countr_zero(passed));
    return size_of(pool_) <= largest_pool;
  }

  HWY_INLINE const V* load(Index first, V* x) const {
    for (int j = 0; j < D; ++j) x[j] = hn::LoadU(tag, &columns_[j][first]);
    return x;
  }

  template <class Test, class Take>
  HWY_INLINE void sift_pool(const Test& test, const Take& take) const {
    for (Index first = 0, count = size_of(pool_); first < count; first += lanes) {
      V x[D];
      unsigned passed =
          bits_of(tag, test(load(first, x))) & ((1U << std::min(lanes, count - first)) - 1);
      for (; passed != 0; passed &= passed - 1) take(pool_[first + std::countr_zero(passed)]);
    }
  }

  const SampleIndex& index_;
  double lead_;
  double widening_ = widest / 2;
  FixedBox<D> pooled_;
  std::vector<Slot> pool_;
  std::array<std::vector<double>, D> columns_;  // The pool's coordinates
  Shortlist best_;
  FixedBox<D> box_;
  std::array<Slot, K> rivals_{};
  double from_lower_[K][D] = {};  // Squared, along each axis
  double from_upper_[K][D] = {};
  double leads_[K] = {};
};

}  // namespace barynet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
