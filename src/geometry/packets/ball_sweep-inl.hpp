// Compiled once for each SIMD target, hence the toggling guard.
#if defined(BARYNET_BALL_SWEEP_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef BARYNET_BALL_SWEEP_INL
#undef BARYNET_BALL_SWEEP_INL
#else
#define BARYNET_BALL_SWEEP_INL
#endif

#include "lane_certificate-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace barynet::HWY_NAMESPACE {

/// Lists the samples that are in or near each of a packet's balls, in one pass through the tree.
/// It certifies the balls that reach past the packet's own candidates.
template <int D>
class BallSweep {
 public:
  using Simplex = LaneSimplex<D>;
  using V = typename Simplex::V;

  /// Sweeps the lanes whose bits are set in `lanes`, and lists what each finds in `answers`, from
  /// lane `first` on. The balls meet no sample that is not under one of `roots`.
  BallSweep(const SampleIndex& index, const Simplex& simplex, unsigned lanes,
            std::span<const std::uint32_t> roots, PacketAnswers& answers, Index first)
      : index_(index),
        simplex_(simplex),
        lanes_(lanes),
        intruders_(&answers.intruders[first]),
        counts_(&answers.intruder_counts[first]),
        slack_(simplex.slack()) {
    for (int j = 0; j < D; ++j) {
      hn::StoreU(simplex.origin[j], tag, balls_[0][j]);
      hn::StoreU(simplex.centre[j] + simplex.centre[j], tag, balls_[1][j]);
    }
    hn::StoreU(slack_, tag, slacks_);
    for (; !roots.empty(); roots = roots.subspan(std::min<std::size_t>(64, roots.size()))) {
      // Tested together, without branches, since few are met.
      std::uint64_t met = 0;
      for (std::size_t i = 0; i < std::min<std::size_t>(64, roots.size()); ++i) {
        met |= std::uint64_t{meets(roots[i]) != 0} << i;
      }
      for (; met != 0; met &= met - 1) {
        const Index root = roots[std::countr_zero(met)];
        visit(root, meets(root));
      }
    }
  }

  /// False if the balls met too many leaves.
  [[nodiscard]] bool is_complete() const { return leaves_left_ >= 0; }

 private:
  static constexpr typename Simplex::Tag tag{};
  using Intruders = decltype(PacketAnswers::intruders)::value_type;

  HWY_INLINE unsigned meets(Index node) const {
    const double* corners = index_.tree().corners.data() + 2 * D * node;
    V power = hn::Zero(tag);
    for (int j = 0; j < D; ++j) {
      const V centre = simplex_.centre[j];
      const V t = hn::Min(hn::Max(centre, hn::Set(tag, corners[j]) - simplex_.origin[j]),
                          hn::Set(tag, corners[D + j]) - simplex_.origin[j]);
      power = hn::MulAdd(t, t - (centre + centre), power);
    }
    return bits_of(tag, power <= slack_) & lanes_;
  }

  void visit(Index node, unsigned lanes) {
    const KdTree::Node* nodes = index_.tree().nodes.data();
    while (!nodes[node].is_leaf()) {
      const Index right = nodes[node].right;
      const unsigned left_lanes = meets(node + 1);
      const unsigned right_lanes = meets(right);
      if (left_lanes != 0 && right_lanes != 0) visit(node + 1, left_lanes);
      if ((left_lanes | right_lanes) == 0 || leaves_left_ < 0) return;
      node = right_lanes != 0 ? right : node + 1;
      lanes = right_lanes != 0 ? right_lanes : left_lanes;
    }
    --leaves_left_;
    count(nodes[node].first, nodes[node].last, lanes);
  }

  /// Here the lanes hold samples, and the balls take turns.
  HWY_INLINE void count(Slot first, Slot last, unsigned lanes) {
    constexpr Slot width = hn::MaxLanes(tag);
    V x[(largest_search_leaf + width - 1) / width][D];
    const Slot blocks = (last - first + width - 1) / width;
    for (Slot block = 0; block < blocks; ++block) {
      load_points<D>(tag, index_.points().data(), first + block * width,
                     static_cast<Slot>(index_.held()), x[block]);
    }
    for (; lanes != 0; lanes &= lanes - 1) {
      const int lane = std::countr_zero(lanes);
      const V slack = hn::Set(tag, slacks_[lane]);
      V ball[2][D];
      for (int part = 0; part < 2; ++part) {
        for (int j = 0; j < D; ++j) ball[part][j] = hn::Set(tag, balls_[part][j][lane]);
      }
      std::uint64_t near = 0;
      for (Slot block = 0; block < blocks; ++block) {
        V power = hn::Zero(tag);
        for (int j = 0; j < D; ++j) {
          const V t = x[block][j] - ball[0][j];
          power = hn::MulAdd(t, t - ball[1][j], power);
        }
        near |= std::uint64_t{bits_of(tag, power <= slack)} << (block * width);
      }
      near &= (std::uint64_t{1} << (last - first)) - 1;
      int listed = counts_[lane];
      counts_[lane] += std::popcount(near);
      // Two at a time, overrunning, since a leaf seldom has more.
      while (listed + 2 <= size_of(intruders_[lane])) {
        for (int k = 0; k < 2; ++k, near &= near - 1) {
          intruders_[lane][listed++] = first + std::countr_zero(near);
        }
        if (near == 0) break;
      }
    }
  }

  const SampleIndex& index_;
  const Simplex& simplex_;
  unsigned lanes_;
  Intruders* intruders_;
  int* counts_;
  V slack_;
  double balls_[2][D][most_lanes];  // Origins and diameters
  double slacks_[most_lanes];
  int leaves_left_ = 24 << D;  // 24 times what a small ball can meet; then the solver is quicker.
};

}  // namespace barynet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
