#include "tree_pricer.hpp"

#include <bit>

#include "barynet/geometry/dimension.hpp"
#include "tree_search.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "index/tree_pricer.cpp"
#include <hwy/foreach_target.h>

#include "load_points-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace barynet::HWY_NAMESPACE {

template <int D, bool Open>
class ProbeScorer {
 public:
  ProbeScorer(const KdTree& tree, const Probe& probe, const double* tilt)
      : d_(probe.dimension()), tree_(tree), probe_(probe), tilt_(tilt) {}

  [[nodiscard]] double least(Index node) const {
    const double* lower = tree_.corners.data() + 2 * d_ * node;
    return probe_.least_priority<Open>(lower, lower + d_, d_);
  }

  void scan(Slot first, Slot last, Shortlist& best) const {
    ++leaves_priced();
    for (auto rest = sift(first, last, best.cutoff()); rest != 0; rest &= rest - 1) {
      const Slot slot = first + std::countr_zero(rest);
      best.offer(probe_.priority<Open>(tree_.points.data() + slot * d_, tilt_, d_), slot);
    }
  }

 private:
  /// A bit for each of a leaf's samples that may make the list.
  [[nodiscard]] HWY_INLINE std::uint64_t sift(Slot first, Slot last,
                                              [[maybe_unused]] double worst) const {
    std::uint64_t passed = ~std::uint64_t{0};
    if constexpr (D != any_dimension) {
      const hn::CappedTag<double, 8> tag;
      const auto cutoff = hn::Set(tag, 0.999 * std::min(worst, 0.0));
      const auto margin = hn::Set(tag, Open ? 2 * probe_.widest_blur(D) : probe_.band());
      const auto square = hn::Set(tag, probe_.square() - 2 * tilt_squared_norm);
      passed = 0;
      for (Slot slot = first; slot < last; slot += hn::MaxLanes(tag)) {
        hn::Vec<decltype(tag)> x[D];
        load_points<D>(tag, tree_.points.data(), slot, tree_.nodes[0].last, x);
        auto depth = hn::Zero(tag);  // The power, or minus the height
        auto distance = hn::Zero(tag);
        for (int j = 0; j < D; ++j) {
          const auto t = x[j] - hn::Set(tag, probe_.origin()[j]);
          const auto apart = x[j] - hn::Set(tag, probe_.query()[j]);
          const auto factor = Open ? hn::Set(tag, -probe_.normal()[j])
                                   : hn::MulSub(t, square, hn::Set(tag, 2 * probe_.centre()[j]));
          depth = hn::MulAdd(t, factor, depth);
          distance = hn::MulAdd(apart, apart, distance);
        }
        passed |= std::uint64_t{bits_of(tag, depth <= hn::MulAdd(cutoff, distance, margin))}
                  << (slot - first);
      }
    }
    return passed & ((std::uint64_t{1} << (last - first)) - 1);
  }

  Dimension<D> d_;
  const KdTree& tree_;
  const Probe& probe_;
  const double* tilt_;
};

template <int D>
HWY_FLATTEN void price_with(const KdTree& tree, const Probe& probe, const double* tilt,
                            Shortlist& best) {
  if (probe.is_open()) return search_tree(tree, ProbeScorer<D, true>(tree, probe, tilt), best);
  search_tree(tree, ProbeScorer<D, false>(tree, probe, tilt), best);
}

void price_in_tree(const KdTree& tree, const Probe& probe, const double* tilt, Shortlist& best) {
#if HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128
  if (probe.dimension() == 2) return price_with<2>(tree, probe, tilt, best);
  if (probe.dimension() == 3) return price_with<3>(tree, probe, tilt, best);
  if (probe.dimension() == 4) return price_with<4>(tree, probe, tilt, best);
#endif
  price_with<any_dimension>(tree, probe, tilt, best);
}

}  // namespace barynet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace barynet {

HWY_EXPORT(price_in_tree);

void price_in_tree(const KdTree& tree, const Probe& probe, const double* tilt, Shortlist& best) {
  HWY_DYNAMIC_DISPATCH(price_in_tree)(tree, probe, tilt, best);
}

}  // namespace barynet
#endif
