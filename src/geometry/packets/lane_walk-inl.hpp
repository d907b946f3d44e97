// Compiled once for each SIMD target, hence the toggling guard.
#if defined(BARYNET_LANE_WALK_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef BARYNET_LANE_WALK_INL
#undef BARYNET_LANE_WALK_INL
#else
#define BARYNET_LANE_WALK_INL
#endif

#include "packet_kernel.hpp"
#include "sample_pool-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace barynet::HWY_NAMESPACE {

/// `exact` divides exactly; `leave_out` also ignores the sample at each query.
enum class Care { quick, exact, leave_out };

/// Proposes a Delaunay simplex for each lane's query. As in the general solver an empty ball grows
/// towards the query, first gaining vertices and then stepping across facets. Nothing here is
/// trusted: the proposal is certified afterwards.
template <class T, int D>
class LaneWalk {
 public:
  using Tag = hn::CappedTag<T, most_lanes>;
  using V = hn::Vec<Tag>;
  using IndexTag = hn::RebindToSigned<Tag>;
  using Indices = hn::Vec<IndexTag>;
  static constexpr Index width = hn::MaxLanes(Tag());

  LaneWalk(const Candidates<T, D>& candidates, const V* queries, T radius)
      : columns_(candidates.columns.data()), count_(candidates.count), radius_(radius) {
    assert(count_ > D);
    for (int j = 0; j < D; ++j) query_[j] = queries[j];
    index_bits_ =
        hn::Set(whole, static_cast<hn::TFromD<IndexTag>>(
                           std::bit_ceil(static_cast<std::uint64_t>(std::max(count_, width))) - 1));
    left_out_ = hn::Set(whole, -1);
  }

  template <Care Mode>
  HWY_INLINE void run() {
    seed<Mode>();
    for (int steps = 0; steps < most_steps; ++steps) {
      if (!cross_facet<Mode>()) break;
    }
  }

  /// Each vertex's number among the candidates.
  Indices vertices[D + 1];
  /// For each vertex, its barycentric coordinate's gradient and then its value at the query.
  V coordinates[D + 1][D + 1];
  /// The lanes in which the ball grew for ever.
  hn::Mask<Tag> lost = hn::FirstN(Tag(), 0);

 private:
  static constexpr Tag tag{};
  static constexpr IndexTag whole{};
  static constexpr Index stride = Candidates<T, D>::stride;
  static constexpr bool single = std::is_same_v<T, float>;
  static constexpr int most_steps =
      8 * D * D;                         // Only a lane that rounding sends in circles needs more.
  static constexpr Index turn_cost = 4;  // Of a lane's turn, in vectors of candidates
  // In the pool's unit ball a height or a coordinate rounds by 2⁻²⁴ or 2⁻⁵³ a term. These margins
  // are 32 to 8,192 times that, or above the tilt. A poor choice costs time, never an answer.
  static constexpr T plane_margin = single ? 0x1p-19 : 0x1p-42;
  static constexpr T power_margin = single ? 0x1p-18 : 0x1p-28;
  static constexpr T weight_margin = single ? 0x1p-17 : 0x1p-40;

  /// Keeps a candidate's number in the score's last bits, so that one maximum finds both.
  HWY_INLINE V labelled(V score, Indices number) const {
    return hn::BitCast(tag, hn::Or(hn::AndNot(index_bits_, hn::BitCast(whole, score)), number));
  }
  HWY_INLINE Indices label_of(V score) const {
    return hn::And(hn::BitCast(whole, score), index_bits_);
  }
  static HWY_INLINE V greater(V a, V b) {
    // Positive floats are ordered like integers, whose units are idle here.
    if constexpr (single) {
      return hn::BitCast(tag, hn::Max(hn::BitCast(whole, a), hn::BitCast(whole, b)));
    } else {
      return hn::Max(a, b);
    }
  }

  /// A candidate's slope / power or, if there is no slope, a number that falls with its power.
  template <Care Mode, bool Sloped>
  HWY_INLINE V score_of(const V* x, Indices number, const V* ball, const V* slope,
                        Indices left_out) const {
    V power = x[D] + ball[D];
    V rise = Sloped ? slope[D] : hn::Set(tag, 1);
    for (int j = 0; j < D; ++j) {
      power = hn::MulAdd(ball[j], x[j], power);
      if (Sloped) rise = hn::MulAdd(slope[j], x[j], rise);
    }
    const V score = labelled(
        Sloped ? ratio<Mode>(rise, hn::Abs(power)) : hn::Xor(power, all_but_sign()), number);
    if (Mode != Care::leave_out) return score;
    return hn::IfThenZeroElse(hn::RebindMask(tag, number == left_out), score);
  }

  /// Each lane's greatest score.
  template <Care Mode, bool Sloped>
  HWY_INLINE V best_candidate(const V* slope) const {
    V best[2] = {hn::Zero(tag), hn::Zero(tag)};
    Indices number = hn::Zero(whole);
    const Indices one = hn::Set(whole, 1);
    for (Index i = 0; i < count_; i += 2) {
      for (int half = 0; half < 2; ++half, number = number + one) {
        V x[D + 1];
        for (int j = 0; j <= D; ++j) x[j] = hn::Set(tag, columns_[j * stride + i + half]);
        best[half] =
            greater(best[half], score_of<Mode, Sloped>(x, number, ball_, slope, left_out_));
      }
    }
    return greater(best[0], best[1]);
  }

  /// The same for the few lanes that still walk. Here they take turns, and lanes hold candidates.
  template <Care Mode>
  HWY_INLINE V best_candidate_of(unsigned lanes, const V* slope) const {
    T balls[D + 1][width], slopes[D + 1][width], best_scores[width] = {};
    hn::TFromD<IndexTag> left_out[width];
    for (int j = 0; j <= D; ++j)
      hn::StoreU(ball_[j], tag, balls[j]), hn::StoreU(slope[j], tag, slopes[j]);
    hn::StoreU(left_out_, whole, left_out);
    for (; lanes != 0; lanes &= lanes - 1) {
      const int lane = std::countr_zero(lanes);
      V own_ball[D + 1], own_slope[D + 1], best = hn::Zero(tag);
      for (int j = 0; j <= D; ++j)
        own_ball[j] = hn::Set(tag, balls[j][lane]), own_slope[j] = hn::Set(tag, slopes[j][lane]);
      Indices numbers = hn::Iota(whole, 0);
      for (Index i = 0; i < count_; i += width, numbers = numbers + hn::Set(whole, width)) {
        V x[D + 1];
        for (int j = 0; j <= D; ++j) x[j] = hn::LoadU(tag, columns_ + j * stride + i);
        best = greater(best, score_of<Mode, true>(x, numbers, own_ball, own_slope,
                                                  hn::Set(whole, left_out[lane])));
      }
      best_scores[lane] =
          hn::GetLane(hn::BitCast(tag, hn::MaxOfLanes(whole, hn::BitCast(whole, best))));
    }
    return hn::LoadU(tag, best_scores);
  }

  template <Care Mode>
  static HWY_INLINE V ratio(V rise, V power) {
    // Twelve bits pick the wrong vertex for a few queries in a thousand, and take half the time.
    if constexpr (single && Mode == Care::quick) {
      return rise * hn::ApproximateReciprocal(power);
    } else {
      return rise / (power + hn::Set(tag, T(0x1p-100)));
    }
  }

  /// Only roughly: a normal's length hardly matters.
  static HWY_INLINE V inverse_length(const V* x) {
    if constexpr (single) {
      return hn::ApproximateReciprocalSqrt(lane_dot<D>(x, x));
    } else {
      return hn::Set(tag, 1) / hn::Sqrt(lane_dot<D>(x, x));
    }
  }

  /// Flipping these bits reverses the order of positive numbers.
  static HWY_INLINE V all_but_sign() {
    return hn::BitCast(tag, hn::Set(whole, std::numeric_limits<hn::TFromD<IndexTag>>::max()));
  }

  /// The candidates' offsets from the queries, and their powers.
  HWY_INLINE V fetch(Indices numbers, V* offset) const {
    hn::TFromD<IndexTag> number[most_lanes];
    T values[D + 1][most_lanes];
    hn::StoreU(numbers, whole, number);
    for (std::size_t lane = 0; lane < hn::Lanes(tag); ++lane) {
      const T* x = columns_ + number[lane];
      for (int j = 0; j <= D; ++j) values[j][lane] = x[j * stride];
    }
    V power = hn::LoadU(tag, values[D]) + ball_[D];
    for (int j = 0; j < D; ++j) {
      const V x = hn::LoadU(tag, values[j]);
      power = hn::MulAdd(ball_[j], x, power);
      offset[j] = x - query_[j];
    }
    return power;
  }

  /// Grows the ball on the positive side of the plane normal·(x − query) + lift = 0.
  template <Care Mode, bool MayBeFew = false>
  HWY_INLINE Indices grow(const V* normal, V lift, hn::Mask<Tag>& active, V* offset) {
    V slope[D + 1];
    for (int j = 0; j < D; ++j) slope[j] = normal[j];
    const V constant = lift - lane_dot<D>(normal, query_);
    // The plane's own vertices must not count as beyond it.
    slope[D] = constant - hn::Set(tag, plane_margin);
    const unsigned lanes = bits_of(tag, active);
    const bool are_few = MayBeFew && std::popcount(lanes) * (count_ / width + turn_cost) < count_;
    const V best =
        are_few ? best_candidate_of<Mode>(lanes, slope) : best_candidate<Mode, true>(slope);
    const auto found = hn::RebindMask(tag, hn::BitCast(whole, best) > index_bits_);
    lost = hn::Or(lost, hn::AndNot(found, active));
    active = hn::And(active, found);

    const Indices hit = label_of(best);
    const V power = fetch(hit, offset);
    const V step = hn::IfThenElseZero(active, power / (lane_dot<D>(normal, offset) + lift));
    for (int j = 0; j < D; ++j) ball_[j] = hn::NegMulAdd(step, normal[j], ball_[j]);
    ball_[D] = hn::NegMulAdd(step, constant, ball_[D]);
    return hit;
  }

  /// Removes from x its part in the span of the first `count` vertices.
  HWY_INLINE void reject(V (*corners)[D], int count, V* x) const {
    if (count == 1) return;
    V shares[D + 1];
    for (int k = 1; k < count; ++k) shares[k] = lane_dot<D>(coordinates[k], x);
    for (int k = 1; k < count; ++k) {
      for (int j = 0; j < D; ++j) {
        x[j] = hn::NegMulAdd(shares[k], corners[k][j] - corners[0][j], x[j]);
      }
    }
  }

  template <Care Mode>
  HWY_INLINE void seed() {
    V corners[D + 1][D];
    for (int j = 0; j < D; ++j) ball_[j] = hn::Set(tag, -2) * query_[j];
    // The small term keeps every power positive.
    ball_[D] = lane_dot<D>(query_, query_) + hn::Set(tag, power_margin);
    if (Mode == Care::leave_out) left_out_ = label_of(best_candidate<Care::quick, false>(nullptr));
    vertices[0] = label_of(best_candidate<Mode, false>(nullptr));
    ball_[D] = ball_[D] - fetch(vertices[0], corners[0]);
    for (int j = 0; j < D; ++j) coordinates[0][j] = hn::Zero(tag);
    coordinates[0][D] = hn::Set(tag, 1);

    auto active = hn::Not(lost);
    for (int k = 1; k <= D; ++k) {
      // The nudge gives a direction even to a query that lies in the span.
      V normal[D];
      for (int j = 0; j < D; ++j) {
        normal[j] = hn::Set(tag, radius_ * T(0x1p-11) * (1 + T(0.37) * j * j)) - corners[0][j];
      }
      reject(corners, k, normal);
      reject(corners, k, normal);
      const V inverse = inverse_length(normal);
      for (int j = 0; j < D; ++j) normal[j] = normal[j] * inverse;
      vertices[k] =
          grow<Mode>(normal, hn::Neg(lane_dot<D>(normal, corners[0])), active, corners[k]);

      V fresh[D + 1];
      for (int j = 0; j < D; ++j) fresh[j] = k == D ? normal[j] : corners[k][j] - corners[0][j];
      if (k < D) reject(corners, k, fresh);
      fresh[D] = hn::Neg(lane_dot<D>(fresh, corners[0]));
      for (int j = 0; j <= D; ++j) coordinates[k][j] = hn::Zero(tag);
      pivot(k + 1, hn::Set(tag, static_cast<T>(k)), fresh, corners[k], active);
    }
  }

  /// Makes the point at `offset` vertex `leaving`; `fresh` vanishes on the vertices that stay.
  HWY_INLINE void pivot(int count, V leaving, V* fresh, const V* offset, hn::Mask<Tag> active) {
    const V inverse = hn::Set(tag, 1) / (lane_dot<D>(fresh, offset) + fresh[D]);
    for (int j = 0; j <= D; ++j) fresh[j] = hn::IfThenElseZero(active, fresh[j] * inverse);
    for (int k = 0; k < count; ++k) {
      const V share =
          lane_dot<D>(coordinates[k], offset) + coordinates[k][D] -
          hn::IfThenElseZero(leaving == hn::Set(tag, static_cast<T>(k)), hn::Set(tag, 1));
      for (int j = 0; j <= D; ++j) {
        coordinates[k][j] = hn::NegMulAdd(share, fresh[j], coordinates[k][j]);
      }
    }
  }

  /// Steps across the facet that the query is farthest beyond. False once no lane has one.
  template <Care Mode>
  HWY_INLINE bool cross_facet() {
    V lowest = coordinates[0][D];
    for (int k = 1; k <= D; ++k) lowest = hn::Min(lowest, coordinates[k][D]);
    auto active = hn::AndNot(lost, lowest < hn::Set(tag, -weight_margin));
    if (hn::AllFalse(tag, active)) return false;

    V facet[D + 1];
    V leaving = hn::Zero(tag);
    for (int k = 0; k <= D; ++k) {
      const V inverse = hn::Neg(inverse_length(coordinates[k]));
      const auto farther =
          k == 0 ? hn::Not(hn::FirstN(tag, 0)) : coordinates[k][D] * inverse > facet[D];
      for (int j = 0; j <= D; ++j) {
        facet[j] = k == 0 ? coordinates[k][j] * inverse
                          : hn::IfThenElse(farther, coordinates[k][j] * inverse, facet[j]);
      }
      leaving = hn::IfThenElse(farther, hn::Set(tag, static_cast<T>(k)), leaving);
    }
    V offset[D];
    const Indices hit = grow<Mode, true>(facet, facet[D], active, offset);
    pivot(D + 1, leaving, facet, offset, active);
    for (int k = 0; k <= D; ++k) {
      const auto replaced = hn::And(active, leaving == hn::Set(tag, static_cast<T>(k)));
      vertices[k] = hn::IfThenElse(hn::RebindMask(whole, replaced), hit, vertices[k]);
    }
    return true;
  }

  const T* columns_;
  Index count_;
  T radius_;
  Indices index_bits_;
  Indices left_out_;
  V query_[D];
  V ball_[D + 1];  // The power at x is its height + ball·(x, 1)
};

}  // namespace barynet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
