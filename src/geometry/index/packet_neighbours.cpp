#include "packet_neighbours.hpp"

#include "barynet/geometry/dimension.hpp"
#include "barynet/geometry/shortlist.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "index/packet_neighbours.cpp"
#include <hwy/foreach_target.h>

#include "load_points-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace barynet::HWY_NAMESPACE {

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
    }
  }

  template <int Ranked>
  unsigned answer(Index first, Neighbours& result) {
    const Index width = result.width;
    if (!collect(0)) return (1U << count_) - 1;
    Keys ranked[Ranked];
    for (Keys& key : ranked) key = hn::BitCast(whole, hn::Set(tag, 1));
    for (Index i = 0; i < size_; ++i) {
      Keys key = keys_[i];
#pragma GCC unroll 24
      for (Keys& held : ranked) {
        const Keys later = hn::Max(held, key);
        held = hn::Min(held, key);
        key = later;
      }
    }
    std::int32_t numbers[Ranked][lanes];
    for (int k = 0; k < Ranked; ++k) hn::StoreU(ranked[k], whole, numbers[k]);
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
        const Slot slot = slots[k] = slots_[numbers[k][lane] & (most_samples - 1)];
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
  static constexpr Index most_samples = 1024;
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

  /// Keeps the keys of each sample that is in any ball. False if they are too many.
  bool collect(Index node) {
    while (!tree_.nodes[node].is_leaf()) {
      const Index right = tree_.nodes[node].right;
      const bool meets_left = meets(node + 1), meets_right = meets(right);
      if (!meets_left && !meets_right) return true;
      if (meets_left && meets_right && !collect(node + 1)) return false;
      node = meets_right ? right : node + 1;
    }
    const auto [first, last, right] = tree_.nodes[node];
    Index size = size_;
    if (size + largest_search_leaf > most_samples) return false;
    const hn::CappedTag<double, 8> wide;
    const hn::Rebind<float, decltype(wide)> narrow;
    float columns[D][largest_search_leaf];
    for (Slot i = 0; i < last - first; i += hn::MaxLanes(wide)) {
      hn::Vec<decltype(wide)> x[D];
      load_points<D>(wide, tree_.points.data(), first + i, tree_.nodes[0].last, x);
      for (int j = 0; j < D; ++j) {
        const auto offset = (x[j] - hn::Set(wide, origin_[j])) * hn::Set(wide, scale_);
        hn::StoreU(hn::DemoteTo(narrow, offset), narrow, &columns[j][i]);
      }
    }
    V query[D];
    std::copy_n(query_, D, query);
    for (Slot i = 0; i < last - first; ++i) {
      V squared = hn::Zero(tag);
      for (int j = 0; j < D; ++j) {
        const V offset = query[j] - hn::Set(tag, columns[j][i]);
        squared = hn::MulAdd(offset, offset, squared);
      }
      keys_[size] =
          hn::Or(hn::AndNot(hn::Set(whole, most_samples - 1), hn::BitCast(whole, hn::Abs(squared))),
                 hn::Set(whole, static_cast<std::int32_t>(size)));
      slots_[size] = first + i;
      size += Index{!hn::AllFalse(tag, squared < hn::Set(tag, 1))};
    }
    size_ = size;
    return true;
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
  Keys keys_[most_samples];
  Slot slots_[most_samples];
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
    const unsigned own = result.width < 15   ? packet.template answer<15>(first + done, result)
                         : result.width < 18 ? packet.template answer<18>(first + done, result)
                                             : packet.template answer<24>(first + done, result);
    left |= own << done;
  }
  return left;
}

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
