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
  using Pool = SamplePool<T, D>;

  /// `positions` lists an even number of candidates in the pool.
  LaneWalk(const Pool& pool, const std::uint32_t* positions, Index count, const V* queries,
           T radius)
      : columns_(pool.columns()), positions_(positions), count_(count), radius_(radius) {
    assert(count > D && count % 2 == 0);
    for (int j = 0; j < D; ++j) query_[j] = queries[j];
    index_bits_ = hn::Set(whole, static_cast<hn::TFromD<IndexTag>>(
                                     std::bit_ceil(static_cast<std::uint64_t>(count)) - 1));
    left_out_ = hn::Set(whole, -1);
  }

  template <Care Mode>
  HWY_INLINE void run() {
    seed<Mode>();
    for (int steps = 0; steps < most_steps; ++steps) {
      if (!cross_facet<Mode>()) break;
    }
  }

  /// Where in `positions` each vertex is.
  Indices vertices[D + 1];
  /// For each vertex, its barycentric coordinate's gradient and then its value at the query.
  V coordinates[D + 1][D + 1];
  /// The lanes in which the ball grew for ever.
  hn::Mask<Tag> lost = hn::FirstN(Tag(), 0);

 private:
  static constexpr Tag tag{};
  static constexpr IndexTag whole{};
  static constexpr bool single = std::is_same_v<T, float>;
  static constexpr int most_steps =
      8 * D * D;  // Only a lane that rounding sends in circles needs more.
  // In the pool's unit ball a height or a coordinate rounds by 2⁻²⁴ or 2⁻⁵³ a term. These margins
  // are 32 to 8,192 times that, or above the tilt. A poor choice costs time, never an answer.
  static constexpr T plane_margin = single ? 0x1p-19 : 0x1p-42;
  static constexpr T power_margin = single ? 0x1p-18 : 0x1p-28;
  static constexpr T weight_margin = single ? 0x1p-17 : 0x1p-40;

  HWY_INLINE V entry(Index position, int column) const {
    return hn::Set(tag, columns_[column * Pool::stride + position]);
  }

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

  /// The candidate with the greatest slope / power, or with the least power if there is no slope.
  template <Care Mode, bool Sloped>
  HWY_INLINE V best_candidate(const V* slope) const {
    V best[2] = {hn::Zero(tag), hn::Zero(tag)};
    Indices number = hn::Zero(whole);
    const Indices one = hn::Set(whole, 1);
    for (Index i = 0; i < count_; i += 2) {
      for (int half = 0; half < 2; ++half, number = number + one) {
        const Index position = positions_[i + half];
        V power = entry(position, D) + ball_[D];
        V rise = Sloped ? slope[D] : hn::Set(tag, 1);
        for (int j = 0; j < D; ++j) {
          const V x = entry(position, j);
          power = hn::MulAdd(ball_[j], x, power);
          if (Sloped) rise = hn::MulAdd(slope[j], x, rise);
        }
        V score = labelled(
            Sloped ? ratio<Mode>(rise, hn::Abs(power)) : hn::Xor(power, all_but_sign()), number);
        if (Mode == Care::leave_out)
          score = hn::IfThenZeroElse(hn::RebindMask(tag, number == left_out_), score);
        best[half] = greater(best[half], score);
      }
    }
    return greater(best[0], best[1]);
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
      const T* x = columns_ + positions_[number[lane]];
      for (int j = 0; j <= D; ++j) values[j][lane] = x[j * Pool::stride];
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
  template <Care Mode>
  HWY_INLINE Indices grow(const V* normal, V lift, hn::Mask<Tag>& active, V* offset) {
    V slope[D + 1];
    for (int j = 0; j < D; ++j) slope[j] = normal[j];
    const V constant = lift - lane_dot<D>(normal, query_);
    // The plane's own vertices must not count as beyond it.
    slope[D] = constant - hn::Set(tag, plane_margin);
    const V best = best_candidate<Mode, true>(slope);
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
    const Indices hit = grow<Mode>(facet, facet[D], active, offset);
    pivot(D + 1, leaving, facet, offset, active);
    for (int k = 0; k <= D; ++k) {
      const auto replaced = hn::And(active, leaving == hn::Set(tag, static_cast<T>(k)));
      vertices[k] = hn::IfThenElse(hn::RebindMask(whole, replaced), hit, vertices[k]);
    }
    return true;
  }

  const T* columns_;
  const std::uint32_t* positions_;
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
