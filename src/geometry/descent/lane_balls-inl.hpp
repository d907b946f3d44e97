// Compiled once for each SIMD target, hence the toggling guard.
#if defined(BARYNET_LANE_BALLS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef BARYNET_LANE_BALLS_INL
#undef BARYNET_LANE_BALLS_INL
#else
#define BARYNET_LANE_BALLS_INL
#endif

#include "frontier-inl.hpp"
#include "ties-inl.hpp"

#if HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128
HWY_BEFORE_NAMESPACE();
namespace barynet::HWY_NAMESPACE::space {

using Point = std::array<V, 3>;
using Column = std::array<double, lanes>;

HWY_INLINE V all(double x) { return hn::Set(tag, x); }
HWY_INLINE Point all(const double* x) { return {all(x[0]), all(x[1]), all(x[2])}; }
HWY_INLINE Point minus(const Point& a, const Point& b) {
  return {a[0] - b[0], a[1] - b[1], a[2] - b[2]};
}

/// A query in each lane, and a tetrahedron around it.
struct LaneSimplices {
  static constexpr double stand_in = -1;  ///< For a slot

  std::array<LanePoints<lanes>, 4> corners;
  std::array<Column, 4> slots{};
  LanePoints<lanes> queries;
  std::array<Index, lanes> rows{};

  [[nodiscard]] std::array<Slot, 4> vertices(int lane) const {
    std::array<Slot, 4> real;
    for (int k = 0; k < 4; ++k) real[k] = static_cast<Slot>(std::max(slots[k][lane], 0.0));
    return real;
  }
  [[nodiscard]] bool is_real(int lane) const {
    return std::ranges::all_of(slots, [&](const Column& own) { return own[lane] > stand_in; });
  }
};

/// Those tetrahedra's balls.
class LaneBalls {
 public:
  /// A query that is `clearance` beyond the hull is outside it.
  LaneBalls(const SampleIndex& index, double clearance) : index_(index), clearance_(clearance) {}

  /// Each vertex gives an equation along its shortest edge to an earlier one. Two long edges to
  /// neighbours on a curve would nearly cancel.
  HWY_NOINLINE void fit(const LaneSimplices& simplices) {
    const Point query = simplices.queries.load(), tilt = all(index_.tilt().data());
    std::array<Point, 4> corners;
    std::array<V, 4> lifts;
    for (int k = 0; k < 4; ++k) {
      corners[k] = simplices.corners[k].load();
      lifts[k] =
          hn::IfThenElseZero(hn::LoadU(tag, simplices.slots[k].data()) < all(0.0), all(lift));
    }
    std::array<Point, 3> edges;
    Point rises;
    V lengths = all(1.0);
    for (int k = 1; k < 4; ++k) {
      Point base = corners[0];
      V squared = squared_between(corners[k], base), base_lift = lifts[0];
      for (int i = 1; i < k; ++i) {
        const V other = squared_between(corners[k], corners[i]);
        for (int j = 0; j < 3; ++j)
          base[j] = hn::IfThenElse(other < squared, corners[i][j], base[j]);
        base_lift = hn::IfThenElse(other < squared, lifts[i], base_lift);
        squared = hn::Min(squared, other);
      }
      const Point edge = minus(corners[k], base);
      Point middle = minus(corners[k], query);
      for (int j = 0; j < 3; ++j) middle[j] = hn::MulAdd(edge[j], all(-0.5), middle[j]);
      rises[k - 1] = hn::NegMulAdd(dot(tilt, edge), dot(tilt, middle), dot(edge, middle)) +
                     (lifts[k] - base_lift) * all(0.5);
      edges[k - 1] = edge;
      bases_[k - 1].store(base);
      lengths = lengths * squared;
    }
    const Point a = cross(edges[1], edges[2]), b = cross(edges[2], edges[0]),
                c = cross(edges[0], edges[1]);
    const V inverse = all(1.0) / dot(edges[0], a);
    Point centre;
    for (int j = 0; j < 3; ++j) {
      const Point row{a[j] * inverse, b[j] * inverse, c[j] * inverse};
      centre[j] = dot(rises, row);
      inverse_[j].store(row);
    }
    centres_.store(centre);
    const Point first = minus(corners[0], query);
    const V depth = hn::NegMulAdd(all(2.0), dot(centre, first), height_of(first, tilt)) + lifts[0];
    bound(query, hn::Sqrt(dot(centre, centre)), depth, hn::Sqrt(lengths) * hn::Abs(inverse));
    is_refined_ = false;
  }

  [[nodiscard]] QueryBall<3> of(int lane) const {
    return {centres_.at(lane), depths_[lane], errors_[lane], errors_[lane]};
  }
  /// Whether the query is outside the hull if that ball is empty.
  [[nodiscard]] bool parts(int lane) const { return (parting_ >> lane & 1) != 0; }

  struct Ruling {
    Ties::Deepest deepest;
    double error;
  };
  /// On a lane whose tetrahedron is real, and has not changed since the fit.
  HWY_NOINLINE Ruling judge(const LaneSimplices& simplices, int lane, const Ties& ties) {
    if (!std::exchange(is_refined_, true)) refine(simplices);
    const WideCentre centre =
        centre_of(all(simplices.queries.at(lane).data()), all(centres_.at(lane).data()),
                  all(corrections_.at(lane).data()));
    const Point first = all(simplices.corners[0].at(lane).data());
    return {ties.deepest(centre, first, simplices.vertices(lane)),
            4 * errors_[lane] * (tilt_squared_norm + power_error * magnified_[lane])};
  }

 private:
  // Stand-ins stay for a query within about its inverse of the hull, or in a ball about this large.
  static constexpr double lift = 0x1p26;
  // A power's terms carry a few roundings each, and a centre a dozen before its rows magnify them.
  static constexpr double power_error = 0x1p-48;

  static HWY_INLINE V dot(const Point& a, const Point& b) {
    return lane_dot<3>(a.data(), b.data());
  }
  static HWY_INLINE V squared_between(const Point& a, const Point& b) {
    return dot(minus(a, b), minus(a, b));
  }
  static HWY_INLINE Point cross(const Point& a, const Point& b) {
    return {hn::MulSub(a[1], b[2], a[2] * b[1]), hn::MulSub(a[2], b[0], a[0] * b[2]),
            hn::MulSub(a[0], b[1], a[1] * b[0])};
  }

  /// The centres are `away` from the queries.
  HWY_INLINE void bound(const Point& query, V away, V depth, V magnified) {
    V farthest = all(0.0);  // Squared, from the query to the samples' box
    for (int j = 0; j < 3; ++j) {
      const V gap = hn::Max(query[j] - all(index_.tree().lower(0)[j]),
                            all(index_.tree().upper(0)[j]) - query[j]);
      farthest = hn::MulAdd(gap, gap, farthest);
    }
    // No sample on the ball is farther from the query.
    const V span =
        hn::Min(away + hn::Sqrt(hn::MulAdd(away, away, hn::Abs(depth))), hn::Sqrt(farthest));
    // Samples that so deep a ball spares are all clearly behind a plane through the query.
    const V parting = hn::MulAdd(away, all(2 * clearance_), farthest * all(1.001));
    parting_ = bits_of(tag, depth > parting);
    hn::StoreU(hn::Min(depth, parting), tag, depths_.data());
    hn::StoreU(magnified, tag, magnified_.data());
    hn::StoreU(all(power_error) * magnified * span * (span + away), tag, errors_.data());
  }

  HWY_INLINE WideCentre centre_of(const Point& query, const Point& centre,
                                  const Point& correction) const {
    WideCentre wide{{}, query, all(index_.tilt().data())};
    for (int j = 0; j < 3; ++j) {
      wide.doubled[j] = wide_difference(query[j] + query[j], all(-2.0) * centre[j]);
      wide.doubled[j].low += correction[j];
    }
    return wide;
  }

  /// One step of Newton's method.
  HWY_NOINLINE void refine(const LaneSimplices& simplices) {
    const WideCentre centre =
        centre_of(simplices.queries.load(), centres_.load(), {all(0.0), all(0.0), all(0.0)});
    Point rises, correction;
    for (int k = 0; k < 3; ++k)
      rises[k] = centre.rise(bases_[k].load(), simplices.corners[k + 1].load());
    for (int j = 0; j < 3; ++j) correction[j] = dot(rises, inverse_[j].load());
    corrections_.store(correction);
  }

  const SampleIndex& index_;
  double clearance_;
  std::array<LanePoints<lanes>, 3> bases_;    // Where the edges begin
  std::array<LanePoints<lanes>, 3> inverse_;  // Of their matrix
  LanePoints<lanes> centres_;                 // From the queries
  LanePoints<lanes> corrections_;             // Of twice the centres
  Column depths_{}, errors_{}, magnified_{};
  unsigned parting_ = 0;
  bool is_refined_ = false;
};

}  // namespace barynet::HWY_NAMESPACE::space
HWY_AFTER_NAMESPACE();
#endif

#endif
