#include "ball_search.hpp"

#include <cmath>
#include <numeric>

#include "barynet/geometry/box.hpp"
#include "barynet/geometry/dimension.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "index/ball_search.cpp"
#include <hwy/foreach_target.h>

#include "load_points-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace barynet::HWY_NAMESPACE {

template <int D>
class LaneBallSearch final : public BallSearch {
 public:
  using Entry = Shortlist::Entry;

  LaneBallSearch(const KdTree& tree, Index count)
      : tree_(tree),
        d_(tree.points.columns()),
        count_(count),
        limit_(4 * count + 32),  // Sorting more costs more than guessing again.

        // A Poisson count 1.5 deviations above its need falls short one time in ten.
        wanted_(static_cast<double>(count) + 1.5 * std::sqrt(static_cast<double>(count))),
        margin_(growth(static_cast<double>(count))),
        scores_(limit_ + largest_search_leaf + lanes),
        slots_(scores_.size()),
        places_(scores_.size()),
        sorted_(limit_) {}

  std::span<const Entry> find(const double* query) override {
    double squared = usual_ * margin_;
    for (int attempt = 0; attempt < 3 && squared > vanishing_square; ++attempt) {
      size_ = 0;
      collect(0, query, squared);
      if (size_ >= count_ && size_ <= limit_) {
        sort(squared);
        usual_ += (sorted_[count_ - 1].score - usual_) / 2;
        return std::span(sorted_).first(count_);
      }
      if (size_ == 0) break;
      squared *= growth(static_cast<double>(size_));
    }
    return {};
  }

  void expect(double squared) override { usual_ = squared; }

 private:
  static constexpr hn::CappedTag<double, 8> tag{};
  static constexpr Index lanes = hn::MaxLanes(tag);

  /// What a squared radius must be multiplied by, if its ball holds this many.
  [[nodiscard]] double growth(double held) const {
    return std::pow(wanted_ / held, 2 / static_cast<double>(d_));
  }

  void collect(Index node, const double* query, double squared) {
    const auto meets = [&](Index child) {
      const double* lower = tree_.corners.data() + 2 * d_ * child;
      return squared_gap(query, lower, lower + d_, d_) * (1 - distance_rounding) <= squared;
    };
    while (!tree_.nodes[node].is_leaf()) {
      const Index right = tree_.nodes[node].right;
      const bool meets_left = meets(node + 1);
      const bool meets_right = meets(right);
      if (meets_left && meets_right) collect(node + 1, query, squared);
      if (size_ > limit_ || !(meets_left || meets_right)) return;
      node = meets_right ? right : node + 1;
    }
    scan(tree_.nodes[node].first, tree_.nodes[node].last, query, squared);
  }

  HWY_INLINE void scan(Slot first, Slot last, const double* query, double squared) {
    std::array<double, largest_search_leaf> scores;
    std::uint64_t near = 0;
    if constexpr (D == any_dimension) {
      for (Slot i = 0; i < last - first; ++i) {
        scores[i] = squared_distance(tree_.points.row(first + i).data(), query, d_);
        near |= std::uint64_t{scores[i] <= squared} << i;
      }
    } else {
      for (Slot i = 0; i < last - first; i += lanes) {
        hn::Vec<decltype(tag)> x[D];
        load_points<D>(tag, tree_.points.data(), first + i, tree_.nodes[0].last, x);
        auto score = hn::Zero(tag);
        for (int j = 0; j < D; ++j) {
          const auto offset = x[j] - hn::Set(tag, query[j]);
          score = score + offset * offset;
        }
        hn::StoreU(score, tag, &scores[i]);
        near |= std::uint64_t{bits_of(tag, score <= hn::Set(tag, squared))} << i;
      }
    }
    Index size = size_;
    for (near &= (std::uint64_t{1} << (last - first)) - 1; near != 0; near &= near - 1) {
      const int i = std::countr_zero(near);
      scores_[size] = scores[i];
      slots_[size++] = first + i;
    }
    size_ = size;
  }

  void sort(double squared) {
    const bool in_order = size_ <= 16 * lanes ? place_by_counting() : deal_into_shells(squared);
    if (in_order) return;
    for (Index i = 1; i < size_; ++i) {
      if (sorted_[i].score > sorted_[i - 1].score) continue;
      for (Index k = i; k > 0 && before(sorted_[k], sorted_[k - 1]); --k) {
        std::swap(sorted_[k], sorted_[k - 1]);
      }
    }
  }

  /// An entry's place is the number of lower scores. Returns false if some are equal.
  bool place_by_counting() {
    const Index size = size_;
    double* scores = scores_.data();
    std::fill_n(scores + size, lanes, infinity);
    const hn::RebindToSigned<decltype(tag)> whole;
    // Scores are not negative, and so are ordered like their bits.
    for (Index first = 0; first < size; first += lanes) {
      const auto own = hn::BitCast(whole, hn::LoadU(tag, scores + first));
      auto lower = hn::Zero(whole);
      for (Index i = 0; i < size; ++i)
        lower = lower + hn::BroadcastSignBit(hn::BitCast(whole, hn::Set(tag, scores[i])) - own);
      hn::StoreU(hn::Neg(lower), whole, &places_[first]);
    }
    std::array<std::uint8_t, 16 * lanes> ties{};
    Index tied = 0;
    for (Index i = 0; i < size; ++i) {
      const Index earlier = ties[places_[i]]++;
      sorted_[places_[i] + earlier] = {scores[i], slots_[i]};
      tied += earlier;
    }
    return tied == 0;
  }

  /// Shells of about equal volume leave little to exchange. Returns whether nothing is left.
  bool deal_into_shells(double squared) {
    const Index size = size_;
    const Index shells = 3 * size;
    const double unit = 1 / squared;
    starts_.assign(shells + 2, 0);
    for (Index i = 0; i < size; ++i) {
      const double share = std::min(scores_[i] * unit, 1.0);
      const double volume = d_ <= 2 ? share : share * share;
      places_[i] = static_cast<Index>(volume * static_cast<double>(shells));
      ++starts_[places_[i] + 1];
    }
    const bool crowded = size > 128 && std::ranges::max(starts_) > 64;
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    for (Index i = 0; i < size; ++i) sorted_[starts_[places_[i]]++] = {scores_[i], slots_[i]};
    if (crowded) {
      std::sort(sorted_.begin(), sorted_.begin() + size,
                [this](Entry a, Entry b) { return before(a, b); });
    }
    return crowded;
  }

  [[nodiscard]] bool before(Entry a, Entry b) const {
    return Shortlist::before(tree_.points, a, b);
  }

  const KdTree& tree_;
  Dimension<D> d_;
  Index count_;
  Index limit_;
  double wanted_;
  double margin_;
  double usual_ = 0;
  Index size_ = 0;
  Buffer<double> scores_;
  Buffer<Slot> slots_;
  Buffer<Index> places_;
  Buffer<Entry> sorted_;
  std::vector<std::int32_t> starts_;
};

BallSearch* new_ball_search(const KdTree& tree, Index count) {
  return with_dimension<2, 4>(tree.points.columns(), [&]<int D>() -> BallSearch* {
    return new LaneBallSearch<D>(tree, count);
  });
}

}  // namespace barynet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace barynet {

HWY_EXPORT(new_ball_search);

std::unique_ptr<BallSearch> make_ball_search(const KdTree& tree, Index count) {
  return std::unique_ptr<BallSearch>(HWY_DYNAMIC_DISPATCH(new_ball_search)(tree, count));
}

}  // namespace barynet
#endif
