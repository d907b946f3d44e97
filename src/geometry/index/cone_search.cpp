#include "barynet/core/threads.hpp"
#include "barynet/geometry/cone.hpp"
#include "tree_search.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "index/cone_search.cpp"
#include <hwy/foreach_target.h>

#include "shells/shell_search-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace barynet::HWY_NAMESPACE {

/// Its vectors only rule samples out, with room to spare. The cone scores the others itself.
template <int D>
class ConeScorer {
 public:
  /// `ball` is scratch.
  ConeScorer(const KdTree& tree, const double* row, Probe& ball)
      : d_(tree.points.columns()),
        tree_(tree),
        cone_(row, d_),
        apex_(row),
        axes_(row + d_ + 1),
        count_(static_cast<int>(row[d_])),
        ball_(ball) {
    if (d_ > Lanes::room) return;
    if (count_ < 0) std::copy_n(axes_, Index{d_}, ray_.begin());
    if (count_ == d_ - 1) find_ray();
  }

  [[nodiscard]] double least(Index node) const {
    return cone_.least_score(tree_.lower(node), tree_.upper(node));
  }

  /// Sets the same for each of a family's shells. Returns a bit for each that may make the list.
  unsigned least_of(const double* rows, const ShellTree::Family& family, double cutoff,
                    double* bounds) const {
    unsigned passed = 0;
    for (Index first = 0; first < family.size; first += Lanes::lanes) {
      const Lanes shells(rows + first, d_, apex_);
      const V squared = shells.least_squared_distance(apex_);
      V bound = all(infinity);
      if (count_ < 0 || is_line_) bound = least_along(shells, squared, 1, cutoff);
      if (is_line_) bound = hn::Min(bound, least_along(shells, squared, -1, cutoff));
      if (count_ >= 0 && !is_line_)
        bound = least_below(shells.most_height_across(axes_, count_), squared);
      hn::StoreU(bound, tag, bounds + first);
      passed |= bits_of(tag, bound <= all(cutoff)) << first;
    }
    return passed & ((1U << family.size) - 1);
  }

  void scan(Slot first, Slot last, Shortlist& best) const {
    ++leaves;
    std::uint64_t passed = ~std::uint64_t{0};
    if constexpr (D != any_dimension) passed = sift(first, last, best.cutoff());
    for (passed &= (std::uint64_t{1} << (last - first)) - 1; passed != 0; passed &= passed - 1) {
      const Slot slot = first + std::countr_zero(passed);
      best.offer(cone_.score(tree_.points.row(slot).data()), slot);
    }
  }

  mutable Index leaves = 0;

 private:
  using Lanes = ShellLanes<D>;
  using V = typename Lanes::V;
  static constexpr typename Lanes::Tag tag{};
  // Far more than the roundings of a score, or the axes' departure from right angles.
  static constexpr double spare = 0x1p-36;

  static HWY_INLINE V all(double x) { return hn::Set(tag, x); }

  /// A bit for each of a leaf's samples that may make the list.
  [[nodiscard]] HWY_INLINE std::uint64_t sift(Slot first, Slot last, double cutoff) const {
    // Squared scores. The leaf's lowest is a cutoff too.
    std::array<double, largest_search_leaf> scores;
    V lowest = all(cutoff * cutoff);
    for (Slot slot = first; slot < last; slot += Lanes::lanes) {
      V t[D];
      load_points<D>(tag, tree_.points.data(), slot, tree_.nodes[0].last, t);
      for (int j = 0; j < D; ++j) t[j] = t[j] - all(apex_[j]);
      const V squared = lane_dot<D>(t, t);
      V height = squared;  // Squared, but with its sign
      for (int k = 0; k < std::abs(count_); ++k) {
        V along = hn::Zero(tag);
        for (int j = 0; j < D; ++j) along = hn::MulAdd(t[j], all(axes_[k * D + j]), along);
        height = count_ < 0 ? along * hn::Abs(along) : hn::NegMulAdd(along, along, height);
      }
      const V score = squared * squared / hn::Max(height, all(vanishing_square));
      const auto within = [&](double factor) HWY_ATTR {
        return hn::IfThenElse(height > all(factor * Cone::least_squared_cosine) * squared, score,
                              all(infinity));
      };
      hn::StoreU(within(1 - spare), tag, &scores[slot - first]);
      lowest = hn::Min(lowest, within(1 + spare));
    }
    lowest = hn::Min(hn::MinOfLanes(tag, lowest) * all(1 + spare), all(0x1p1000));
    std::uint64_t passed = 0;
    for (Slot k = 0; k < last - first; k += Lanes::lanes)
      passed |= std::uint64_t{bits_of(tag, hn::LoadU(tag, &scores[k]) <= lowest)} << k;
    return passed;
  }

  /// The direction that the axes leave, unless one of them is zero.
  void find_ray() {
    double most = 0, sum = 0;
    for (int i = 0; i < d_; ++i) {
      std::array<double, Lanes::room> rest{};
      rest[i] = 1;
      for (int k = 0; k < d_ - 1; ++k) {
        for (int j = 0; j < d_; ++j) rest[j] -= axes_[k * d_ + i] * axes_[k * d_ + j];
      }
      sum += rest[i];
      if (rest[i] > most) most = rest[i], ray_ = rest;
    }
    for (double& x : ray_) x /= std::sqrt(most);
    is_line_ = std::abs(sum - 1) < spare;
  }

  /// Of samples that are no higher than this, and no nearer than the root of that.
  static HWY_INLINE V least_below(V height, V squared) {
    const auto meets =
        hn::And(height > hn::Zero(tag),
                height * height >= all(Cone::least_squared_cosine - spare) * squared);
    return hn::IfThenElse(meets, hn::Max(squared / height, hn::Sqrt(squared)) * all(1 - spare),
                          all(infinity));
  }

  /// Across a hollow the scores are nearly equal, and only the ball that has the cutoff for its
  /// diameter tells the shells apart. A score is that diameter plus the power over the height.
  HWY_INLINE V least_along(const Lanes& shells, V squared, double way, double cutoff) const {
    std::array<double, Lanes::room> ray, no_tilt{};
    for (int j = 0; j < d_; ++j) ray[j] = way * ray_[j];
    const V highest = shells.most_height(ray.data());
    V bound = least_below(highest, squared);
    if (cutoff > 0x1p100 || hn::AllFalse(tag, bound <= all(cutoff))) return bound;
    for (int j = 0; j < d_; ++j) ball_.centre()[j] = ray[j] * cutoff * (1 + spare) / 2;
    const V power = shells.least_power(ball_, no_tilt.data());
    // Within the cone, a height is over half the score.
    const V lowest = hn::MulAdd(bound, all(0.5), all(vanishing_square));
    bound = hn::Max(bound, all(cutoff) + power / lowest);
    const auto is_clear =
        hn::Or(power > hn::Zero(tag), highest < all(Cone::least_squared_cosine - spare) * bound);
    return hn::IfThenElse(is_clear, all(infinity), bound);
  }

  Dimension<D> d_;
  const KdTree& tree_;
  Cone cone_;
  const double* apex_;
  const double* axes_;
  int count_;
  std::array<double, Lanes::room> ray_{};
  bool is_line_ = false;  // The cone is around that ray and its opposite
  Probe& ball_;
};

/// Tries the last one first.
Index leaf_by(const KdTree& tree, const double* point, Index last) {
  const auto gap = [&](Index node) {
    return squared_gap(point, tree.lower(node), tree.upper(node), tree.points.columns());
  };
  Index node = gap(last) == 0 ? last : 0;
  while (const Index right = tree.nodes[node].right)
    node = gap(node + 1) <= gap(right) ? node + 1 : right;
  return node;
}

void search_cones(const SampleIndex& index, MatrixView cones, std::span<Shortlist::Entry> found) {
  Shortlist best;
  Probe ball(index.dimension());
  ball.set_ball(1, 0);
  Index leaf = 0;
  constexpr int most_fixed = HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128 ? 0 : 3;
  with_dimension<2, most_fixed>(index.dimension(), [&]<int D>() HWY_ATTR {
    for (Index i = 0; i < cones.rows(); ++i) {
      best.restart(index.points(), 1);
      const ConeScorer<D> scorer(index.tree(), cones.row(i).data(), ball);
      if (const ShellTree* shells = index.shells().get()) {
        // Shells overlap, and would not lead to the apex's own leaf first.
        leaf = leaf_by(index.tree(), cones.row(i).data(), leaf);
        scorer.scan(index.tree().nodes[leaf].first, index.tree().nodes[leaf].last, best);
        search_shells(index.tree(), *shells, scorer, best);
      } else {
        search_tree(index.tree(), scorer, best);
        index.shells().charge(index.tree(), scorer.leaves);
      }
      for (const Shortlist::Entry& entry : best.finish()) found[i] = entry;
    }
  });
}

}  // namespace barynet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace barynet {

HWY_EXPORT(search_cones);

std::vector<Shortlist::Entry> cone_neighbours(const SampleIndex& index, MatrixView cones) {
  std::vector<Shortlist::Entry> found(cones.rows(), {infinity, no_neighbour});
  if (index.held() == 0 || cones.rows() == 0) return found;
  assert(cones.columns() == Cone::width(index.dimension()));
  parallel_ranges(cones.rows(), tree_search_grain, [&](Index first, Index last) {
    HWY_DYNAMIC_DISPATCH(search_cones)
    (index, cones.slice(first, last - first), std::span(found).subspan(first));
  });
  return found;
}

}  // namespace barynet
#endif
