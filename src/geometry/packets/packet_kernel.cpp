#include "packet_kernel.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "packets/packet_kernel.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "ball_sweep-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace barynet::HWY_NAMESPACE {

template <class T, int D>
class LaneKernel final : public PacketKernel {
 public:
  LaneKernel(const SampleIndex& index, const Box& extent, const Region& known)
      : index_(index), extent_(extent), known_(known), pool_(index) {}

  [[nodiscard]] Index lanes() const override { return width; }

  bool gather(const double* lower, const double* upper,
              const Neighbourhood& neighbourhood) override {
    known_box_ = &known_.box_around(lower);
    radius_ = neighbourhood.radius;
    is_stretched_ = neighbourhood.is_stretched;
    return pool_.gather(lower, upper, neighbourhood);
  }

  bool solve(std::span<const double* const> queries, bool leave_out,
             PacketAnswers& answers) override {
    assert(!queries.empty() && size_of(queries) <= width);
    V local[D];
    if (!select(queries, local)) return false;
    Walk walk(candidates_, local, static_cast<T>(radius_ * pool_.scale()));
    if (leave_out) {
      walk.template run<Care::leave_out>();
    } else if (single && is_stretched_) {
      walk.template run<Care::exact>();
    } else {
      walk.template run<Care::quick>();
    }
    unpack(walk, answers);
    Simplex simplices[width / double_width];
    for (Index first = 0; first < width; first += double_width) {
      measure(first, leave_out, simplices[first / double_width], answers);
    }
    if constexpr (single) {
      if (!is_stretched_) count_touching();
    }
    for (Index first = 0; first < width; first += double_width) {
      judge(first, simplices[first / double_width], D + 1 + (leave_out ? 1 : 0), answers);
    }
    return true;
  }

 private:
  using Pool = SamplePool<T, D>;
  using Walk = LaneWalk<T, D>;
  using V = typename Walk::V;
  using Simplex = LaneSimplex<D>;
  static constexpr typename Walk::Tag tag{};
  static constexpr Index width = hn::MaxLanes(typename Walk::Tag());
  static constexpr Index double_width = hn::MaxLanes(typename Simplex::Tag());
  static constexpr bool single = std::is_same_v<T, float>;
  // Candidates are selected in single precision in the unit ball, to within 16 roundings.
  static constexpr double selection_error = 0x1p-20;
  // In radii. A larger ball meets so many leaves that its sweep would give up.
  static constexpr double widest_sweep = 16;

  bool select(std::span<const double* const> queries, V* local) {
    T columns[D][width];
    for (int j = 0; j < D; ++j) {
      double lower = infinity, upper = -infinity;
      for (Index lane = 0; lane < width; ++lane) {
        const double x = queries[std::min(lane, size_of(queries) - 1)][j];
        queries_[j][lane] = x;
        lower = std::min(lower, x);
        upper = std::max(upper, x);
        columns[j][lane] = static_cast<T>(pool_.to_frame(x, j));
      }
      lower_[j] = lower, upper_[j] = upper;
    }
    for (int j = 0; j < D; ++j) local[j] = hn::LoadU(tag, columns[j]);
    return pool_.select(columns, candidates_) && candidates_.count > D + 1;
  }

  void unpack(const Walk& walk, PacketAnswers& answers) {
    const double* points = index_.points().data();
    for (int k = 0; k <= D; ++k) {
      hn::TFromD<typename Walk::IndexTag> numbers[width];
      hn::StoreU(walk.vertices[k], typename Walk::IndexTag(), numbers);
      for (Index lane = 0; lane < width; ++lane) {
        const Slot slot = candidates_.slots[numbers[lane]];
        answers.vertices[k][lane] = slot;
        for (int j = 0; j < D; ++j) corners_[k][j][lane] = points[Index{slot} * D + j];
      }
    }
    for (int k = 0; k < D; ++k) {
      for (int j = 0; j < D; ++j) hn::StoreU(walk.coordinates[k + 1][j], tag, gradients_[k][j]);
    }
    hn::StoreU(hn::IfThenElseZero(walk.lost, hn::Set(tag, 1)), tag, lost_);
  }

  static HWY_INLINE typename Simplex::V widened(const T* from) {
    const hn::Rebind<T, typename Simplex::Tag> narrow;
    if constexpr (single) {
      return hn::PromoteTo(Simplex::tag, hn::LoadU(narrow, from));
    } else {
      return hn::LoadU(narrow, from);
    }
  }

  static HWY_INLINE void store_narrowed(typename Simplex::V value, T* to) {
    const hn::Rebind<T, typename Simplex::Tag> narrow;
    if constexpr (single) {
      hn::StoreU(hn::DemoteTo(narrow, value), narrow, to);
    } else {
      hn::StoreU(value, narrow, to);
    }
  }

  void measure(Index first, bool leave_out, Simplex& simplex, PacketAnswers& answers) {
    constexpr auto wide = Simplex::tag;
    typename Simplex::V query[D];
    for (int j = 0; j < D; ++j) {
      query[j] = hn::LoadU(wide, &queries_[j][first]);
      simplex.origin[j] = hn::LoadU(wide, &corners_[0][j][first]);
      for (int k = 0; k < D; ++k) {
        simplex.edges[k][j] = hn::LoadU(wide, &corners_[k + 1][j][first]) - simplex.origin[j];
        simplex.inverse[k][j] = widened(&gradients_[k][j][first]);
      }
    }
    simplex.refine_inverse();
    auto sound = simplex.weigh(query);
    for (int k = 0; k <= D; ++k) hn::StoreU(simplex.weights[k], wide, &answers.weights[k][first]);
    simplex.circumscribe(index_.tilt().data());
    // The one sample allowed in the ball must be the query's own: not a vertex, nor just outside.
    if (leave_out) sound = hn::And(sound, simplex.surely_holds(query));
    hn::StoreU(hn::IfThenElseZero(sound, hn::Set(wide, 1)), wide, &sound_[first]);
    hn::StoreU(simplex.reach(lower_, upper_, extent_, *known_box_), wide, &answers.reach[first]);

    if constexpr (single) {
      const auto scale = hn::Set(wide, pool_.scale());
      auto error = hn::Zero(wide);
      for (int j = 0; j < D; ++j) {
        store_narrowed(simplex.centre[j] * scale, &centres_[j][first]);
        const auto origin = hn::MulAdd(simplex.origin[j] - hn::Set(wide, lower_[j]), scale,
                                       hn::Set(wide, pool_.to_frame(lower_[j], j)));
        store_narrowed(origin, &origins_[j][first]);
        error = hn::MulAdd(simplex.centre_error[j], scale, error);
      }
      store_narrowed(error, &errors_[first]);
    } else {
      const double* points = index_.points().data();
      auto touching = hn::Zero(wide);
      for (Index i = 0; i < candidates_.count && !is_stretched_; ++i) {
        const double* point = points + Index{candidates_.slots[i]} * D;
        const auto near = simplex.touches(point, index_.tilt().data());
        touching = touching + hn::IfThenElseZero(near, hn::Set(wide, 1));
      }
      hn::StoreU(touching, wide, &touching_[first]);
    }
  }

  /// A ball within the neighbourhood is certified by its candidates, and any other by the tree.
  void judge(Index first, const Simplex& simplex, int expected, PacketAnswers& answers) {
    // A stretched neighbourhood leaves out samples even inside the packet's box.
    const double certain_radius =
        is_stretched_ ? -infinity : radius_ - selection_error / pool_.scale();
    unsigned unsure = 0;
    double farthest = 0;
    for (Index lane = first; lane < first + double_width; ++lane) {
      double& reach = answers.reach[lane];
      reach = lost_[lane] != 0 ? infinity : reach;
      const bool sound = sound_[lane] != 0;
      const bool within = reach <= certain_radius;
      answers.verdicts[lane] = Verdict::certified;
      answers.intruder_counts[lane] = 0;
      if (within & sound & (touching_[lane] == static_cast<T>(expected))) continue;
      answers.verdicts[lane] = within ? Verdict::doubtful : Verdict::out_of_reach;
      if (lost_[lane] != 0) answers.verdicts[lane] = Verdict::lost;
      if (!(sound && reach < widest_sweep * radius_ && (single || !within))) continue;
      unsure |= 1U << (lane - first);
      farthest = std::max(farthest, reach);
    }
    if (unsure == 0) return;
    static constexpr std::array<std::uint32_t, 1> whole_tree{0};
    const auto roots = is_stretched_ && farthest < 0.999 * radius_ ? pool_.branches() : whole_tree;
    const bool complete =
        BallSweep<D>(index_, simplex, unsure, roots, answers, first).is_complete();
    for (Index lane = first; lane < first + double_width; ++lane) {
      int& count = answers.intruder_counts[lane];
      const int listed = std::min(count, static_cast<int>(answers.intruders[lane].size()) - 1);
      int touching = count;
      // Near-ties, as on evenly sampled lines, need the exact heights.
      for (int i = 0; i < count && count > expected && count == listed; ++i) {
        const auto near =
            simplex.touches(index_.point(answers.intruders[lane][i]), index_.tilt().data());
        touching -= static_cast<int>(~bits_of(Simplex::tag, near) >> (lane - first) & 1);
      }
      if (complete && touching == expected) answers.verdicts[lane] = Verdict::certified;
      if (is_stretched_ && touching > expected) answers.verdicts[lane] = Verdict::doubtful;
      count = listed;
    }
  }

  /// Counts the candidates that may be in or on each ball. The margin covers single-precision
  /// rounding in the pool's frame, which also dwarfs the tilt: a power and its limit each take
  /// D + 3 roundings of 2⁻²⁴, on terms of up to twice the ball's size times the sample's.
  void count_touching() {
    V origin[D], centre[D], ball[D];
    for (int j = 0; j < D; ++j) {
      origin[j] = hn::LoadU(tag, origins_[j]);
      centre[j] = hn::LoadU(tag, centres_[j]);
      ball[j] = hn::Set(tag, -2) * (origin[j] + centre[j]);
    }
    const V radius = hn::Sqrt(lane_dot<D>(centre, centre));
    const V size = hn::Sqrt(lane_dot<D>(origin, origin)) + hn::Set(tag, 2) * radius;
    const V margin =
        hn::MulAdd(hn::Set(tag, T(0x1p-22) * (D + 3)), size * hn::Min(size, hn::Set(tag, 2)),
                   hn::Set(tag, 4) * hn::LoadU(tag, errors_));
    const V limit = lane_dot<D>(origin, origin) + lane_dot<D>(ball, origin) + margin;
    const typename Walk::IndexTag whole;
    auto negated = hn::Zero(whole);
    for (Index i = 0; i < candidates_.count; ++i) {
      const T* x = candidates_.columns.data() + i;
      V power = hn::Set(tag, x[D * candidates_.stride]);
      for (int j = 0; j < D; ++j)
        power = hn::MulAdd(ball[j], hn::Set(tag, x[j * candidates_.stride]), power);
      negated = negated + hn::BitCast(whole, hn::VecFromMask(tag, power <= limit));
    }
    hn::StoreU(hn::ConvertTo(tag, hn::Neg(negated)), tag, touching_);
  }

  const SampleIndex& index_;
  const Box& extent_;
  const Region& known_;
  const Box* known_box_ = nullptr;  // Around the pool
  Pool pool_;
  double radius_ = 0;
  bool is_stretched_ = false;
  Candidates<T, D> candidates_;
  double lower_[D] = {};  // The box around the packet
  double upper_[D] = {};
  // One column for each lane.
  double queries_[D][width] = {};
  double corners_[D + 1][D][width] = {};
  double sound_[width] = {};
  T gradients_[D][D][width] = {};
  T origins_[D][width] = {};
  T centres_[D][width] = {};
  T errors_[width] = {};
  T touching_[width] = {};
  T lost_[width] = {};
};

template <int D>
PacketKernel* new_lane_kernel(const SampleIndex& index, const Box& extent, const Region& known,
                              bool single_precision) {
  if constexpr (D > most_local_dimensions) {
    return nullptr;
  } else {
    if (index.dimension() > D)
      return new_lane_kernel<D + 1>(index, extent, known, single_precision);
    if (single_precision) return new LaneKernel<float, D>(index, extent, known);
    return new LaneKernel<double, D>(index, extent, known);
  }
}

PacketKernel* new_packet_kernel([[maybe_unused]] const SampleIndex& index,
                                [[maybe_unused]] const Box& extent,
                                [[maybe_unused]] const Region& known,
                                [[maybe_unused]] bool single_precision) {
#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128
  return nullptr;  // With no lanes to fill, the general solver is as quick.
#else
  return new_lane_kernel<2>(index, extent, known, single_precision);
#endif
}

}  // namespace barynet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace barynet {

HWY_EXPORT(new_packet_kernel);

std::unique_ptr<PacketKernel> make_packet_kernel(const SampleIndex& index, const Box& extent,
                                                 const Region& known, bool single_precision) {
  return std::unique_ptr<PacketKernel>(
      HWY_DYNAMIC_DISPATCH(new_packet_kernel)(index, extent, known, single_precision));
}

}  // namespace barynet
#endif
