#include "packet_neighbours.hpp"

#include <array>

#include "barynet/geometry/dimension.hpp"
#include "barynet/geometry/shortlist.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "index/packet_neighbours.cpp"
#include <hwy/foreach_target.h>

#include "load_points-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace barynet::HWY_NAMESPACE {

#if HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128
constexpr int batch = 16;
using Exchange = std::array<int, 2>;

/// Batcher's odd-even merge sort.
constexpr auto batch_network = [] {
  std::array<Exchange, 63> network{};
  for (int count = 0, run = 1; run < batch; run *= 2) {
    for (int step = run; step > 0; step /= 2) {
      for (int low = step % run; low + step < batch; ++low) {
        if ((low - step % run) / step % 2 == 0 && low / (2 * run) == (low + step) / (2 * run))
          network.at(count++) = {low, low + step};
      }
    }
  }
  return network;
}();

/// Sorts keys that rise and then fall.
template <int Size>
constexpr auto bitonic_merge = [] {
  std::array<Exchange, Size / 2 * std::countr_zero(unsigned{Size})> network{};
  for (int count = 0, step = Size / 2; step > 0; step /= 2) {
    for (int low = 0; low < Size; ++low) {
      if ((low & step) == 0) network.at(count++) = {low, low + step};
    }
  }
  return network;
}();

/// Ranks the samples in single precision, in units of the radius. A *key* is a squared distance
/// with the sample's number in its last bits, so that a minimum and a maximum sort both with no
/// branch.
template <int D>
class PacketNeighbours {
 public:
  using Tag = hn::CappedTag<float, neighbour_packet>;
  static constexpr Index lanes = hn::MaxLanes(Tag());

  PacketNeighbours(const KdTree& tree, const double* queries, Index count, double squared)
      : tree_(tree), queries_(queries), count_(count), scale_(1 / std::sqrt(squared)) {
    std::copy_n(queries, D, origin_);
    for (int j = 0; j < D; ++j) {
      float column[lanes];
      for (Index lane = 0; lane < lanes; ++lane) {
        // A query far from the first would lose too many bits, and is left.
        const float x = local(queries[std::min(lane, count - 1) * D + j], j);
        column[lane] = std::abs(x) < farthest ? x : std::numeric_limits<float>::infinity();
      }
      query_[j] = hn::LoadU(tag, column);
      lower_[j] = hn::MinOfLanes(tag, query_[j]);
      upper_[j] = hn::MaxOfLanes(tag, hn::IfThenElseZero(hn::IsFinite(query_[j]), query_[j]));
    }
  }

  /// `Ranked` is a power of two that is no less than the lists' width.
  template <int Ranked>
  unsigned answer(Index first, Neighbours& result) {
    const Index width = result.width;
    if (!collect(0)) return (1U << count_) - 1;
    find_keys();
    std::int32_t numbers[Ranked + 1][lanes];
    rank<Ranked>(numbers);
    const auto distance = [&](Index k) HWY_ATTR {
      return hn::Sqrt(hn::BitCast(tag, hn::LoadU(whole, numbers[k])));
    };
    const unsigned sure = bits_of(tag, distance(width - 1) + hn::Set(tag, error) < distance(width));
    for (Index lane = 0; lane < count_; ++lane) {
      if ((sure >> lane & 1) == 0) continue;
      Slot* slots = &result.slots[(first + lane) * width];
      double* scores = &result.squared_distances[(first + lane) * width];
      bool ascends = true;
      double last = -1;
      for (Index k = 0; k < width; ++k) {
        const Slot slot = slots[k] = slots_[numbers[k][lane] & (most_near - 1)];
        const double score = scores[k] =
            squared_distance(tree_.points.data() + Index{slot} * D, queries_ + lane * D, D);
        ascends &= std::exchange(last, score) < score;
      }
      if (!ascends) put_in_order(slots, scores, width);
    }
    return ~sure & ((1U << count_) - 1);
  }

 private:
  static constexpr Tag tag{};
  static constexpr hn::RebindToSigned<Tag> whole{};
  using V = hn::Vec<Tag>;
  using Keys = hn::Vec<hn::RebindToSigned<Tag>>;
  static constexpr Index most_near = 1024;
  static constexpr float farthest = 64;
  // Of a difference of two distances. A key keeps 13 bits of a square, so its root errs by 2⁻¹⁴.
  // Each of 2D coordinates under 128 rounds by 2⁻¹⁸, which moves a distance by 2⁻¹⁶ at most.
  static constexpr float error = 0x1.8p-13F;

  [[nodiscard]] HWY_INLINE float local(double x, int axis) const {
    return static_cast<float>((x - origin_[axis]) * scale_);
  }

  [[nodiscard]] HWY_INLINE bool meets(Index node) const {
    const double* corners = tree_.corners.data() + 2 * D * node;
    V squared = hn::Zero(tag);
    for (int j = 0; j < D; ++j) {
      const V gap = query_[j] - hn::Min(hn::Max(query_[j], hn::Set(tag, local(corners[j], j))),
                                        hn::Set(tag, local(corners[D + j], j)));
      squared = hn::MulAdd(gap, gap, squared);
    }
    return !hn::AllFalse(tag, squared < hn::Set(tag, 1));
  }

  /// Lists, in floats, the samples of each leaf that any ball meets. False if they are too many.
  bool collect(Index node) {
    while (!tree_.nodes[node].is_leaf()) {
      const Index right = tree_.nodes[node].right;
      const bool meets_left = meets(node + 1), meets_right = meets(right);
      if (!meets_left && !meets_right) return true;
      if (meets_left && meets_right && !collect(node + 1)) return false;
      node = meets_right ? right : node + 1;
    }
    Index near = near_;
    if (near + largest_search_leaf > most_near) return false;
    const auto [first, last, right] = tree_.nodes[node];
    for (Slot start = first; start < first + largest_search_leaf; start += lanes) {
      V x[D];
      load_local(std::min(start, last - 1), x);
      V squared = hn::Zero(tag);
      for (int j = 0; j < D; ++j) {
        const V gap = x[j] - hn::Min(hn::Max(x[j], lower_[j]), upper_[j]);
        squared = hn::MulAdd(gap, gap, squared);
      }
      const Slot count = last - std::min(start, last);
      const Compactor<Tag> kept(hn::And(squared < hn::Set(tag, 1), hn::FirstN(tag, count)));
      for (int j = 0; j < D; ++j) kept.store(x[j], &columns_[j][near]);
      kept.store_slots(hn::Iota(kept.whole, 0) + hn::Set(kept.whole, start), &slots_[near]);
      near += kept.count;
    }
    near_ = near;
    return true;
  }

  /// Keeps the keys of each listed sample that is in any ball.
  void find_keys() {
    V query[D];
    std::copy_n(query_, D, query);
    Index size = 0;
    Keys number = hn::Zero(whole);
    for (Index i = 0, near = near_; i < near; ++i, number = number + hn::Set(whole, 1)) {
      V squared = hn::Zero(tag);
      for (int j = 0; j < D; ++j) {
        const V offset = query[j] - hn::Set(tag, columns_[j][i]);
        squared = hn::MulAdd(offset, offset, squared);
      }
      keys_[size] =
          hn::Or(hn::AndNot(hn::Set(whole, most_near - 1), hn::BitCast(whole, squared)), number);
      size += Index{!hn::AllFalse(tag, squared < hn::Set(tag, 1))};
    }
    size_ = size;
  }

  HWY_INLINE void load_local(Slot first, V* x) const {
    const hn::Half<Tag> half;
    const hn::Rebind<double, decltype(half)> wide;
    hn::Vec<decltype(wide)> low[D], high[D];
    const Slot end = tree_.nodes[0].last;
    load_points<D>(wide, tree_.points.data(), first, end, low);
    load_points<D>(wide, tree_.points.data(), std::min<Slot>(first + lanes / 2, end - 1), end,
                   high);
    for (int j = 0; j < D; ++j) {
      const auto narrow = [&](auto along) HWY_ATTR {
        return hn::DemoteTo(half, (along - hn::Set(wide, origin_[j])) * hn::Set(wide, scale_));
      };
      x[j] = hn::Combine(tag, narrow(high[j]), narrow(low[j]));
    }
  }

  static HWY_INLINE void exchange(Keys& low, Keys& high) {
    const Keys least = hn::Min(low, high);
    high = hn::Max(low, high);
    low = least;
  }

  /// Writes each lane's least keys in order, and then the next. A batch of keys is sorted, and then
  /// joins those held by a bitonic merge: a third of the exchanges that insertion takes.
  template <int Ranked>
  HWY_INLINE void rank(std::int32_t (*numbers)[lanes]) {
    const Keys outside = hn::BitCast(whole, hn::Set(tag, 1));
    std::fill_n(keys_ + size_, batch, outside);
    Keys held[Ranked], next = outside;
    std::fill_n(held, Ranked, outside);
    for (Index first = 0; first < size_; first += batch) {
      Keys fresh[batch];
#pragma GCC unroll 16
      for (int k = 0; k < batch; ++k) fresh[k] = keys_[first + k];
#pragma GCC unroll 64
      for (const auto [low, high] : batch_network) exchange(fresh[low], fresh[high]);
#pragma GCC unroll 16
      for (int k = 0; k < batch; ++k) {
        exchange(held[Ranked - 1 - k], fresh[k]);
        next = hn::Min(next, fresh[k]);
      }
#pragma GCC unroll 80
      for (const auto [low, high] : bitonic_merge<Ranked>) exchange(held[low], held[high]);
    }
    for (int k = 0; k < Ranked; ++k) hn::StoreU(held[k], whole, numbers[k]);
    hn::StoreU(next, whole, numbers[Ranked]);
  }

  HWY_NOINLINE void put_in_order(Slot* slots, double* scores, Index width) const {
    for (Index i = 1; i < width; ++i) {
      for (Index k = i; k > 0 && Shortlist::before(tree_.points, {scores[k], slots[k]},
                                                   {scores[k - 1], slots[k - 1]});
           --k) {
        std::swap(slots[k], slots[k - 1]);
        std::swap(scores[k], scores[k - 1]);
      }
    }
  }

  V query_[D];
  V lower_[D];
  V upper_[D];
  Keys keys_[most_near + batch];
  Slot slots_[most_near];
  float columns_[D][most_near];
  Index near_ = 0;
  const KdTree& tree_;
  const double* queries_;
  Index count_;
  double origin_[D];
  double scale_;
  Index size_ = 0;
};

template <int D>
unsigned answer_packets(const KdTree& tree, MatrixView queries, Index first, double squared,
                        Neighbours& result) {
  constexpr Index lanes = PacketNeighbours<D>::lanes;
  unsigned left = 0;
  for (Index done = 0; done < queries.rows(); done += lanes) {
    PacketNeighbours<D> packet(tree, queries.data() + done * D,
                               std::min(lanes, queries.rows() - done), squared);
    const unsigned own = result.width <= 16 ? packet.template answer<16>(first + done, result)
                                            : packet.template answer<32>(first + done, result);
    left |= own << done;
  }
  return left;
}
#endif

unsigned packet_neighbours(const KdTree& tree, MatrixView queries, Index first, double squared,
                           Neighbours& result) {
#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128
  (void)tree, (void)first, (void)squared, (void)result;
  return (1U << queries.rows()) - 1;
#else
  const auto answer = queries.columns() == 2   ? answer_packets<2>
                      : queries.columns() == 3 ? answer_packets<3>
                                               : answer_packets<4>;
  return answer(tree, queries, first, squared, result);
#endif
}

}  // namespace barynet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace barynet {

HWY_EXPORT(packet_neighbours);

unsigned find_packet_neighbours(const KdTree& tree, MatrixView queries, Index first, double squared,
                                Neighbours& result) {
  assert(queries.rows() <= neighbour_packet && squared > vanishing_square);
  assert(suits_neighbour_packets(result.width, queries.columns()));
  return HWY_DYNAMIC_DISPATCH(packet_neighbours)(tree, queries, first, squared, result);
}

}  // namespace barynet
#endif
