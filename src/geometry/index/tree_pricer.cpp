#include "tree_pricer.hpp"

#include <bit>

#include "barynet/geometry/dimension.hpp"
#include "tree_search.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "index/tree_pricer.cpp"
#include <hwy/foreach_target.h>

#include "shells/shell_search-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace barynet::HWY_NAMESPACE {

/// The samples in the order that suits a probe, and their shells if they have any.
struct Arrangement {
  Arrangement(const SampleIndex& index, const Probe& probe)
      : by_normals(is_on_wall(probe) ? index.shells().by_normals() : nullptr),
        tree(by_normals != nullptr ? by_normals->tree : index.tree()),
        shells(by_normals != nullptr ? &by_normals->shells : index.shells().get()) {}

  /// Its plane then cuts off few samples, all with like normals.
  static bool is_on_wall(const Probe& probe) {
    if (!probe.is_open()) return false;
    double height = 0;
    for (Index j = 0; j < probe.dimension(); ++j)
      height += (probe.query()[j] - probe.origin()[j]) * probe.normal()[j];
    return height < 0x1p-16;
  }

  [[nodiscard]] Slot slot_at(Slot place) const {
    return by_normals != nullptr ? tree.rows[place] : place;
  }

  const NormalTree* by_normals;
  const KdTree& tree;
  const ShellTree* shells;
};

template <int D, bool Open>
class ProbeScorer {
 public:
  ProbeScorer(const Arrangement& samples, const Probe& probe, const double* tilt)
      : d_(probe.dimension()),
        samples_(samples),
        tree_(samples.tree),
        probe_(probe),
        tilt_(tilt),
        loose_band_(probe.band()) {
    for (Index j = 0; j < d_; ++j) loose_band_ += 4 * rounding * std::abs(probe.centre()[j]);
  }

  [[nodiscard]] double least(Index node) const {
    const double* lower = tree_.corners.data() + 2 * d_ * node;
    return probe_.least_priority<Open>(lower, lower + d_, d_);
  }

  /// Sets the same for each of a family's shells. Returns a bit for each that may make the list.
  unsigned least_of(const double* rows, const ShellTree::Family& family, double cutoff,
                    double* bounds) const {
    using Lanes = ShellLanes<D>;
    const auto zero = Lanes::all(0);
    unsigned passed = 0, level = 0;
    for (Index first = 0; first < family.size; first += Lanes::lanes) {
      const Lanes shells(rows + first, d_, probe_.origin());
      auto depth =
          Open ? hn::Neg(shells.most_height(probe_.normal())) : shells.least_power(probe_, tilt_);
      auto is_clear = depth > zero;
      if (Open) {
        const auto blur = Lanes::all(probe_.widest_blur(d_));
        is_clear = depth > blur;
        if (probe_.trusts_plane())
          is_clear = hn::Or(is_clear, shells.least_power(probe_, tilt_) > zero);
        level |= bits_of(Lanes::tag, hn::Abs(depth) <= blur + blur) << first;
      }
      const auto squared =
          shells.least_squared_distance(probe_.query()) + Lanes::all(vanishing_square);
      const auto bound = hn::IfThenElseZero(depth < zero, depth / squared);
      hn::StoreU(bound, Lanes::tag, bounds + first);
      passed |= bits_of(Lanes::tag, hn::Not(hn::Or(is_clear, bound > Lanes::all(cutoff)))) << first;
    }
    passed &= (1U << family.size) - 1;
    // A box knows better which of the samples that lie in the plane count.
    for (level &= samples_.by_normals != nullptr ? 0 : passed; level != 0; level &= level - 1) {
      const int lane = std::countr_zero(level);
      bounds[lane] = std::max(bounds[lane], least(family.children[lane].node));
    }
    return passed;
  }

  void scan(Slot first, Slot last, Shortlist& best) const {
    ++leaves_priced();
    for (auto rest = sift(first, last, best.cutoff()); rest != 0; rest &= rest - 1) {
      const Slot slot = first + std::countr_zero(rest);
      best.offer(probe_.priority<Open>(tree_.points.data() + slot * d_, tilt_, d_),
                 Open ? samples_.slot_at(slot) : slot);
    }
    // Boxes bound heights over a plane poorly, and any samples beyond it serve beside the best.
    if (Open && best.cutoff() < 0) best.settle_for_best();
  }

 private:
  // Of a power's terms, here and in the probe. Offsets are under 2 along each axis.
  static constexpr double rounding = 0x1p-49;

  /// A bit for each of a leaf's samples that may make the list.
  [[nodiscard]] HWY_INLINE std::uint64_t sift(Slot first, Slot last,
                                              [[maybe_unused]] double worst) const {
    std::uint64_t passed = ~std::uint64_t{0};
    if constexpr (D != any_dimension) {
      const hn::CappedTag<double, 8> tag;
      const auto cutoff = hn::Set(tag, 0.999 * std::min(worst, 0.0));
      const auto margin = hn::Set(tag, Open ? 2 * probe_.widest_blur(D) : loose_band_);
      const auto square = hn::Set(tag, probe_.square() - rounding);
      passed = 0;
      for (Slot slot = first; slot < last; slot += hn::MaxLanes(tag)) {
        hn::Vec<decltype(tag)> x[D];
        load_points<D>(tag, tree_.points.data(), slot, tree_.nodes[0].last, x);
        auto depth = hn::Zero(tag);  // The power, or minus the height
        auto distance = hn::Zero(tag), tilted = hn::Zero(tag);
        for (int j = 0; j < D; ++j) {
          const auto t = x[j] - hn::Set(tag, probe_.origin()[j]);
          const auto apart = x[j] - hn::Set(tag, probe_.query()[j]);
          const auto factor = Open ? hn::Set(tag, -probe_.normal()[j])
                                   : hn::MulSub(t, square, hn::Set(tag, 2 * probe_.centre()[j]));
          depth = hn::MulAdd(t, factor, depth);
          distance = hn::MulAdd(apart, apart, distance);
          tilted = hn::MulAdd(t, hn::Set(tag, tilt_[j]), tilted);
        }
        // On a sphere, only the tilt tells the samples apart.
        if (!Open) depth = hn::NegMulAdd(tilted, tilted, depth);
        passed |= std::uint64_t{bits_of(tag, depth <= hn::MulAdd(cutoff, distance, margin))}
                  << (slot - first);
      }
    }
    return passed & ((std::uint64_t{1} << (last - first)) - 1);
  }

  Dimension<D> d_;
  const Arrangement& samples_;
  const KdTree& tree_;
  const Probe& probe_;
  const double* tilt_;
  double loose_band_;
};

template <int D, bool Open>
HWY_FLATTEN void price_with(const SampleIndex& index, const Probe& probe, Shortlist& best) {
  const Arrangement samples(index, probe);
  const ProbeScorer<D, Open> scorer(samples, probe, index.tilt().data());
  if (samples.shells != nullptr) return search_shells(samples.tree, *samples.shells, scorer, best);
  const Index before = leaves_priced();
  search_tree(index.tree(), scorer, best);
  index.shells().charge(index.tree(), leaves_priced() - before);
}

/// Opens the largest of the shells that are cut, until they are many.
template <int D, bool Open>
HWY_FLATTEN bool survey_with(const SampleIndex& index, const Probe& probe,
                             std::vector<Slot>& found) {
  // More would slow each solve as much as they saved in rounds.
  constexpr Index wanted = 24;
  const Arrangement samples(index, probe);
  const KdTree& tree = samples.tree;
  const ShellTree& shells = *samples.shells;
  const ProbeScorer<D, Open> scorer(samples, probe, index.tilt().data());
  const auto count_of = [&](ShellTree::Child child) {
    return tree.nodes[child.node].last - tree.nodes[child.node].first;
  };
  std::array<ShellTree::Child, wanted + ShellTree::fan> cut;
  Index size = 0;
  for (std::uint32_t number = 0; size < wanted;) {
    const ShellTree::Family& family = shells.family(number);
    std::array<double, ShellTree::fan> bounds;
    ++leaves_priced();
    for (unsigned rest = scorer.least_of(shells.rows(number), family, infinity, bounds.data());
         rest != 0; rest &= rest - 1)
      cut[size++] = family.children[std::countr_zero(rest)];
    const auto largest = std::ranges::max_element(cut.begin(), cut.begin() + size, {}, [&](auto c) {
      return c.family != 0 ? count_of(c) : 0;
    });
    if (size == 0 || size >= wanted || largest->family == 0) break;
    number = largest->family;
    *largest = cut[--size];
  }
  found.clear();
  if (size == 0) return false;
  const Index each = (wanted + size - 1) / size;
  for (const ShellTree::Child child : std::span(cut).first(size)) {
    for (Index k = 0; k < each; ++k)
      found.push_back(samples.slot_at(tree.nodes[child.node].first +
                                      count_of(child) * (2 * k + 1) / (2 * each)));
  }
  return true;
}

constexpr int most_fixed = HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128 ? 0 : 4;

bool survey_in_tree(const SampleIndex& index, const Probe& probe, std::vector<Slot>& found) {
  return with_dimension<2, most_fixed>(probe.dimension(), [&]<int D>() {
    return probe.is_open() ? survey_with<D, true>(index, probe, found)
                           : survey_with<D, false>(index, probe, found);
  });
}

void price_in_tree(const SampleIndex& index, const Probe& probe, Shortlist& best) {
  with_dimension<2, most_fixed>(probe.dimension(), [&]<int D>() {
    probe.is_open() ? price_with<D, true>(index, probe, best)
                    : price_with<D, false>(index, probe, best);
  });
}

}  // namespace barynet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace barynet {

HWY_EXPORT(price_in_tree);
HWY_EXPORT(survey_in_tree);

bool survey_in_tree(const SampleIndex& index, const Probe& probe, std::vector<Slot>& found) {
  return index.shells().get() != nullptr &&
         HWY_DYNAMIC_DISPATCH(survey_in_tree)(index, probe, found);
}

void price_in_tree(const SampleIndex& index, const Probe& probe, Shortlist& best) {
  HWY_DYNAMIC_DISPATCH(price_in_tree)(index, probe, best);
}

}  // namespace barynet
#endif
