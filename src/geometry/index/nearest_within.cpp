#include "barynet/geometry/nearest_within.hpp"

#include "barynet/core/threads.hpp"
#include "barynet/geometry/dimension.hpp"
#include "tree_search.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "index/nearest_within.cpp"
#include <hwy/foreach_target.h>

#include "shells/shell_search-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace barynet::HWY_NAMESPACE {

/// A query in each lane, and its list in one lane of each row.
template <int D>
class NearestPacket {
 public:
  NearestPacket(const KdTree& tree, Index count)
      : d_(tree.points.columns()),
        tree_(tree),
        count_(count),
        scores_(count * lanes),
        slots_(count * lanes) {}

  /// That the last vector of queries looked into.
  [[nodiscard]] Index leaves() const { return leaves_; }
  /// It gives up after so many, and leaves its lists unfinished.
  Index most_leaves = 0;

  /// Takes up to a vector of queries from `first` on, and returns the next.
  Index answer(MatrixView queries, Index first, Index last, std::span<const double> reach,
               Neighbours& result) {
    const Index size = std::min(lanes, last - first);
    std::array<double, lanes> values;
    const auto column = [&](const double* from, Index stride) HWY_ATTR {
      for (Index lane = 0; lane < lanes; ++lane)
        values[lane] = from[std::min(lane, size - 1) * stride];
      return hn::LoadU(tag, values.data());
    };
    for (Index j = 0; j < d_; ++j) query_[j] = column(queries.row(first).data() + j, d_);
    // No list reaches farther than a full one of the last packet would.
    cutoff_ = column(&reach[first], 1);
    for (Index lane = 0; lane < lanes && has_lists_; lane += 2) {
      if (scores_[(count_ - 1) * lanes + lane] == infinity) continue;
      V most = hn::Zero(tag);
      for (Index k = 0; k < count_; ++k)
        most = hn::Max(most, squared_to(static_cast<Slot>(slots_[k * lanes + lane])));
      cutoff_ = hn::Min(cutoff_, most);
    }
    has_lists_ = true;
    std::ranges::fill(scores_, infinity);
    std::ranges::fill(slots_, 0);
    leaves_ = 0;
    visit(0, (1U << size) - 1);
    for (Index lane = 0; lane < size; ++lane) {
      for (Index k = 0; k < count_; ++k) {
        result.slots[(first + lane) * count_ + k] = static_cast<Slot>(slots_[k * lanes + lane]);
        result.squared_distances[(first + lane) * count_ + k] = scores_[k * lanes + lane];
      }
    }
    return first + size;
  }

 private:
  using Tag = hn::CappedTag<double, 8>;
  using V = hn::Vec<Tag>;
  static constexpr Tag tag{};
  static constexpr Index lanes = hn::MaxLanes(Tag());

  HWY_INLINE V squared_to(Slot slot) const {
    V sum = hn::Zero(tag);
    for (Index j = 0; j < d_; ++j) {
      const V apart = hn::Set(tag, tree_.points.data()[slot * d_ + j]) - query_[j];
      sum = sum + apart * apart;
    }
    return sum;
  }

  HWY_INLINE V gap_to(Index node) const {
    const double* lower = tree_.corners.data() + 2 * d_ * node;
    V sum = hn::Zero(tag);
    for (Index j = 0; j < d_; ++j) {
      const V apart =
          hn::Min(hn::Max(query_[j], hn::Set(tag, lower[j])), hn::Set(tag, lower[d_ + j])) -
          query_[j];
      sum = sum + apart * apart;
    }
    return sum;  // Rounded as a sample's is, and so no greater
  }

  void visit(Index node, unsigned active) {
    const auto [first, last, right] = tree_.nodes[node];
    if (leaves_ > most_leaves) return;
    if (right == 0) return scan(first, last, active);
    Index near = node + 1, far = right;
    V near_gap = gap_to(near), far_gap = gap_to(far);
    if (2 * std::popcount(bits_of(tag, far_gap < near_gap) & active) > std::popcount(active))
      std::swap(near, far), std::swap(near_gap, far_gap);
    // A lane that would rather start on the other side, and has no good cutoff yet, waits.
    const unsigned waiting =
        bits_of(tag, hn::And(far_gap<near_gap, cutoff_> hn::Set(tag, 4) * near_gap));
    const auto descend = [&](Index child, V gap, unsigned some) HWY_ATTR {
      if ((some &= bits_of(tag, gap <= cutoff_)) != 0) visit(child, some);
    };
    descend(near, near_gap, active & ~waiting);
    descend(far, far_gap, active);
    descend(near, near_gap, active & waiting);
  }

  HWY_INLINE void scan(Slot first, Slot last, unsigned active) {
    const std::uint8_t bits[8] = {static_cast<std::uint8_t>(active)};
    const auto is_active = hn::LoadMaskBits(tag, bits);
    ++leaves_;
    V scores[largest_search_leaf];
    unsigned passed = 0;
    for (Slot i = 0; i < last - first; ++i) {
      scores[i] = hn::IfThenElse(is_active, squared_to(first + i), hn::Set(tag, infinity));
      passed |= unsigned{!hn::AllFalse(tag, hn::And(is_active, scores[i] <= cutoff_))} << i;
    }
    for (; passed != 0; passed &= passed - 1)
      insert(scores[std::countr_zero(passed)], first + std::countr_zero(passed));
  }

  HWY_INLINE void insert(V score, Slot sample) {
    V slot = hn::Set(tag, sample), held = score;
    for (Index k = 0; k < count_; ++k) {
      held = hn::LoadU(tag, &scores_[k * lanes]);
      const V held_slot = hn::LoadU(tag, &slots_[k * lanes]);
      auto is_before = score < held;
      if (const unsigned tied = bits_of(tag, hn::And(score == held, score <= cutoff_));
          HWY_UNLIKELY(tied != 0))
        is_before = hn::Or(is_before, break_ties(tied, slot, k));
      hn::StoreU(hn::IfThenElse(is_before, slot, held_slot), tag, &slots_[k * lanes]);
      slot = hn::IfThenElse(is_before, held_slot, slot);
      const V later = hn::Max(score, held);
      hn::StoreU(held = hn::Min(score, held), tag, &scores_[k * lanes]);
      score = later;
    }
    cutoff_ = hn::Min(cutoff_, held);
  }

  HWY_NOINLINE hn::Mask<Tag> break_ties(unsigned tied, V slot, Index k) const {
    std::array<double, lanes> slots;
    hn::StoreU(slot, tag, slots.data());
    std::uint8_t bits[8] = {};
    for (; tied != 0; tied &= tied - 1) {
      const int lane = std::countr_zero(tied);
      if (Shortlist::before(tree_.points, {0, static_cast<Slot>(slots[lane])},
                            {0, static_cast<Slot>(slots_[k * lanes + lane])}))
        bits[0] |= 1U << lane;
    }
    return hn::LoadMaskBits(tag, bits);
  }

  V query_[D == any_dimension ? most_local_dimensions : D];
  V cutoff_;
  Dimension<D> d_;
  const KdTree& tree_;
  Index count_;
  std::vector<double> scores_;
  std::vector<double> slots_;  // As doubles, to share the scores' masks
  bool has_lists_ = false;
  Index leaves_ = 0;
};

/// Scores samples by their squared distance, and shells by the least that it can be.
template <int D>
class ShellDistances {
 public:
  ShellDistances(const KdTree& tree, const double* query, double reach)
      : tree_(tree), query_(query), reach_(reach) {}

  unsigned least_of(const double* rows, const ShellTree::Family& family, double cutoff,
                    double* bounds) const {
    unsigned passed = 0;
    for (Index first = 0; first < family.size; first += Lanes::lanes) {
      const auto least =
          Lanes(rows + first, Dimension<D>(D), query_).least_power(Dot(), Dot::zeros);
      hn::StoreU(least, tag, bounds + first);
      passed |= bits_of(tag, least <= Lanes::all(std::min(cutoff, reach_))) << first;
    }
    return passed & ((1U << family.size) - 1);
  }

  /// Offers the nearest first, since each that gets on the list moves others.
  void scan(Slot first, Slot last, Shortlist& best) const {
    constexpr Index vectors = largest_search_leaf / Lanes::lanes;
    std::array<V, vectors> scores;
    for (Index k = 0; k < vectors; ++k) {
      const Index slot = first + k * Lanes::lanes;
      scores[k] = Lanes::all(infinity);
      if (slot >= last) continue;
      V x[D], sum = hn::Zero(tag);
      load_points<D>(tag, tree_.points.data(), slot, tree_.nodes[0].last, x);
      for (int j = 0; j < D; ++j) {
        const V apart = x[j] - Lanes::all(query_[j]);
        sum = sum + apart * apart;
      }
      scores[k] = hn::IfThenElse(hn::FirstN(tag, last - slot), sum, scores[k]);
    }
    while (true) {
      V least = scores[0];
      for (const V score : scores) least = hn::Min(least, score);
      least = hn::MinOfLanes(tag, least);
      if (hn::GetLane(least) > best.cutoff()) return;
      unsigned nearest = 0;
      for (Index k = 0; k < vectors; ++k) {
        nearest |= bits_of(tag, scores[k] == least) << k * Lanes::lanes;
        scores[k] = hn::IfThenElse(scores[k] == least, Lanes::all(infinity), scores[k]);
      }
      for (; nearest != 0; nearest &= nearest - 1)
        best.offer(hn::GetLane(least), first + std::countr_zero(nearest));
    }
  }

 private:
  using Lanes = ShellLanes<D>;
  using V = typename Lanes::V;
  static constexpr typename Lanes::Tag tag{};

  /// The ball of no size at the query, whose powers are squared distances.
  struct Dot {
    static constexpr double zeros[D] = {};
    [[nodiscard]] static const double* centre() { return zeros; }
    [[nodiscard]] static double band() { return 0; }
    [[nodiscard]] static double square() { return 1; }
  };

  const KdTree& tree_;
  const double* query_;
  double reach_;
};

template <int D>
HWY_FLATTEN void fill_from_shells(const SampleIndex& index, MatrixView queries, Index first,
                                  Index last, std::span<const double> reach, Neighbours& result) {
  Shortlist best;
  for (Index i = first; i < last; ++i) {
    best.restart(index.points(), result.width);
    const ShellDistances<D> scorer(index.tree(), queries.row(i).data(), reach[i]);
    search_shells(index.tree(), *index.shells().get(), scorer, best);
    const auto& entries = best.finish();
    for (Index k = 0; k < result.width; ++k) {
      const auto entry = k < size_of(entries) ? entries[k] : Shortlist::Entry{infinity, 0};
      result.slots[i * result.width + k] = entry.slot;
      result.squared_distances[i * result.width + k] = entry.score;
    }
  }
}

/// A ball beside a curve or a surface cuts many boxes, and its query then goes through the shells.
void fill_nearest(const SampleIndex& index, MatrixView queries, Index first, Index last,
                  std::span<const double> reach, Neighbours& result) {
  // A packet takes as long over so many leaves as its queries would in the shells.
  constexpr Index usual_leaves = 24;
  constexpr Index longest_list = 32;  // A packet's lists take a time that grows as its square.
  constexpr Index shortest_rest = 8;  // In queries
  with_dimension<2, 3>(queries.columns(), [&]<int D>() {
    NearestPacket<D> packet(index.tree(), result.width);
    for (Index rest = 0; first < last;) {
      const bool has_shells = D != any_dimension && index.shells().get() != nullptr;
      packet.most_leaves = !has_shells                   ? max_slots
                           : result.width > longest_list ? -1
                                                         : usual_leaves;
      Index next = packet.answer(queries, first, last, reach, result);
      if constexpr (D != any_dimension) {
        if (!has_shells) index.shells().charge(index.tree(), packet.leaves() - usual_leaves);
        rest = packet.leaves() > packet.most_leaves ? 2 * rest + shortest_rest : rest / 2;
        if (packet.leaves() > packet.most_leaves) {
          next = std::min(last, first + rest);
          fill_from_shells<D>(index, queries, first, next, reach, result);
        }
      }
      first = next;
    }
  });
}

}  // namespace barynet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace barynet {

HWY_EXPORT(fill_nearest);

Neighbours nearest_within(const SampleIndex& index, MatrixView queries, Index count,
                          std::span<const double> reach) {
  assert(size_of(reach) == queries.rows());
  if (index.dimension() > most_local_dimensions) return index.nearest(queries, count);
  const Index width = std::min(count, index.held());
  Neighbours result{width, Buffer<Slot>(queries.rows() * width),
                    Buffer<double>(queries.rows() * width)};
  if (width == 0) return result;
  parallel_ranges(queries.rows(), 4 * tree_search_grain, [&](Index first, Index last) {
    HWY_DYNAMIC_DISPATCH(fill_nearest)(index, queries, first, last, reach, result);
  });
  return result;
}

}  // namespace barynet
#endif
