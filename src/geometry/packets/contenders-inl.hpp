// Compiled once for each SIMD target, hence the toggling guard.
#if defined(BARYNET_CONTENDERS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef BARYNET_CONTENDERS_INL
#undef BARYNET_CONTENDERS_INL
#else
#define BARYNET_CONTENDERS_INL
#endif

#include "barynet/geometry/sample_index.hpp"
#include "index/load_points-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace barynet::HWY_NAMESPACE {

/// A box that starts empty.
template <int D>
struct FixedBox {
  FixedBox() { lower.fill(infinity), upper.fill(-infinity); }

  void include(int axis, double x) {
    lower[axis] = std::min(lower[axis], x);
    upper[axis] = std::max(upper[axis], x);
  }
  [[nodiscard]] std::array<double, D> middle() const {
    std::array<double, D> middle;
    for (int j = 0; j < D; ++j) middle[j] = (lower[j] + upper[j]) / 2;
    return middle;
  }

  std::array<double, D> lower;
  std::array<double, D> upper;
};

/// Lists the samples that may be among the K nearest to some point of a box: all but those that K
/// *rivals* beat all over it. A difference of squared distances is linear in the place, so a sample
/// that beats a rival somewhere does so at a corner. Far from the samples, that leaves far fewer
/// than a bound on the distance would. If the box faces several clusters, each needs a team of
/// rivals of its own.
template <int D, int Teams = 1>
class Contenders {
 public:
  /// The rivals come team after team. Each must be nearer by `lead` times its team's greatest
  /// squared distance from the box.
  Contenders(const SampleIndex& index, const FixedBox<D>& box, MatrixView rivals, double lead)
      : index_(index), box_(box) {
    const Index members = rivals.rows() / Teams;
    for (int corner = 0; corner < padded_corners; ++corner) {
      double place[D];
      for (int j = 0; j < D; ++j)
        corners_[j][corner] = place[j] = (corner >> j & 1) != 0 ? box.upper[j] : box.lower[j];
      for (int team = 0; team < Teams; ++team) {
        double& limit = limits_[team][corner];
        for (Index k = team * members; k < (team + 1) * members; ++k)
          limit = std::max(limit, squared_distance(rivals.row(k).data(), place, D));
      }
    }
    for (auto& limits : limits_) {
      const double margin = lead * std::ranges::max(limits);
      for (double& limit : limits) limit += margin;
    }
  }

  /// False if they are more than `most`.
  bool list(Index most, std::vector<Slot>& slots) const {
    slots.clear();
    return walk(0, most, slots);
  }

 private:
  using Tag = hn::CappedTag<double, 8>;
  using V = hn::Vec<Tag>;
  static constexpr Tag tag{};
  static constexpr int lanes = hn::MaxLanes(Tag());
  static constexpr int padded_corners = std::max(1 << D, lanes);

  /// Here the lanes hold corners.
  [[nodiscard]] HWY_INLINE bool contends(Index node) const {
    const double* lower = index_.tree().corners.data() + 2 * D * node;
    std::array<unsigned, Teams> met{};
    for (int first = 0; first < padded_corners; first += lanes) {
      V squared = hn::Zero(tag);
      for (int j = 0; j < D; ++j) {
        const V x = hn::LoadU(tag, &corners_[j][first]);
        const V gap = x - hn::Min(hn::Max(x, hn::Set(tag, lower[j])), hn::Set(tag, lower[D + j]));
        squared = hn::MulAdd(gap, gap, squared);
      }
      for (int team = 0; team < Teams; ++team)
        met[team] |= bits_of(tag, squared <= hn::LoadU(tag, &limits_[team][first]));
    }
    return std::ranges::min(met) != 0;
  }

  /// And here samples.
  HWY_INLINE unsigned contend(const V* x) const {
    V excess[Teams];
    for (V& least : excess) least = hn::Set(tag, infinity);
    for (int corner = 0; corner < 1 << D; ++corner) {
      V squared = hn::Zero(tag);
      for (int j = 0; j < D; ++j) {
        const V offset =
            x[j] - hn::Set(tag, (corner >> j & 1) != 0 ? box_.upper[j] : box_.lower[j]);
        squared = hn::MulAdd(offset, offset, squared);
      }
      for (int team = 0; team < Teams; ++team)
        excess[team] = hn::Min(excess[team], squared - hn::Set(tag, limits_[team][corner]));
    }
    for (int team = 1; team < Teams; ++team) excess[0] = hn::Max(excess[0], excess[team]);
    return bits_of(tag, excess[0] <= hn::Zero(tag));
  }

  bool walk(Index node, Index most, std::vector<Slot>& slots) const {
    const KdTree::Node* nodes = index_.tree().nodes.data();
    while (!nodes[node].is_leaf()) {
      const Index right = nodes[node].right;
      const bool left_contends = contends(node + 1), right_contends = contends(right);
      if (!left_contends && !right_contends) return true;
      if (left_contends && right_contends && !walk(node + 1, most, slots)) return false;
      node = right_contends ? right : node + 1;
    }
    const auto [first, last, right] = nodes[node];
    std::uint64_t passed = 0;
    for (Slot slot = first; slot < last; slot += lanes) {
      V x[D];
      load_points<D>(tag, index_.points().data(), slot, index_.held(), x);
      passed |= std::uint64_t{contend(x)} << (slot - first);
    }
    for (passed &= (std::uint64_t{1} << (last - first)) - 1; passed != 0; passed &= passed - 1)
      slots.push_back(first + std::countr_zero(passed));
    return size_of(slots) <= most;
  }

  const SampleIndex& index_;
  FixedBox<D> box_;
  double corners_[D][padded_corners];
  // The squared distance to each team's farthest rival
  std::array<std::array<double, padded_corners>, Teams> limits_{};
};

}  // namespace barynet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
