// Compiled once for each SIMD target, hence the toggling guard.
#if defined(BARYNET_RESTING_FACE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef BARYNET_RESTING_FACE_INL
#undef BARYNET_RESTING_FACE_INL
#else
#define BARYNET_RESTING_FACE_INL
#endif

#include "barynet/geometry/near_face.hpp"
#include "index/load_points-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace barynet::HWY_NAMESPACE {

/// A ball in each lane, which rests on a face at its query's reach. A sample in the ball joins the
/// face, and the ball then rests on the best part of that. It shrinks each time, until it is empty.
template <int D>
class RestingFaces {
 public:
  using Tag = hn::CappedTag<double, 8>;
  using V = hn::Vec<Tag>;
  using Mask = hn::Mask<Tag>;
  static constexpr Tag tag{};
  static constexpr Index lanes = hn::MaxLanes(Tag());
  // Of the squared radius and the centre's squared offset. A half power near the ball is a sum of
  // terms that total six times that at most, each with some four roundings.
  static constexpr double least_clearance = 0x1p-48;
  /// The query's nearest samples are within a third of the reach, and the ball holds none.
  static constexpr double radius_in_reaches = 1.34;

  struct Vertex {
    V point[D];
    V slot;
  };

  /// Each face becomes this one sample.
  HWY_INLINE void begin(const SampleIndex& index, Slot start) {
    std::copy_n(index.tilt().begin(), D, tilt_);
    for (int k = 0; k < D; ++k) {
      face_[k].slot = all(k == 0 ? start : absent);
      for (int j = 0; j < D; ++j) face_[k].point[j] = all(index.point(start)[j]);
    }
  }

  /// Rests each active ball on the best face that has the joining vertex.
  HWY_INLINE void join(const Vertex& joining, const V* query, V squared_reach, Mask active) {
    V edges[D][D], offset[D];
    for (int k = 0; k <= D; ++k) {
      V* to = k < D ? edges[k] : offset;
      for (int j = 0; j < D; ++j) to[j] = (k < D ? face_[k].point[j] : query[j]) - joining.point[j];
      shear(to);
    }
    Choice best{};
    if constexpr (D == 3) {
      offer<1, 2>(edges, offset, squared_reach, active, best);
      offer<0, 1>(edges, offset, squared_reach, active, best);
      offer<0, 2>(edges, offset, squared_reach, active, best);
      offer<2>(edges, offset, squared_reach, active, best);
    }
    offer<1>(edges, offset, squared_reach, active, best);
    offer<0>(edges, offset, squared_reach, active, best);
    offer<>(edges, offset, squared_reach, active, best);

    is_accurate_ = hn::Or(best.is_accurate, hn::AndNot(active, is_accurate_));
    blend(active, joining, face_[0]);
    V own = all(1);
    for (int k = 1; k < D; ++k) {
      blend(active, best.others[k - 1], face_[k]);
      blend(active, best.weights[k - 1], weights[k]);
      own = own - weights[k];
    }
    weights[0] = own;
    const V onward = all(1) + best.room / best.root;
    V moved[D];
    for (int j = 0; j < D; ++j) moved[j] = hn::MulAdd(onward, best.rest[j], best.middle[j]);
    shear(moved);
    for (int j = 0; j < D; ++j) {
      blend(active, moved[j], from_vertex_[j]);
      centre[j] = face_[0].point[j] + from_vertex_[j];
    }
  }

  /// Takes the offset of the vertex that joined last from some origin. A sample at t from there has
  /// half the power (|t|² − (w·t)²) / 2 − ball·t + the result.
  HWY_INLINE V ball_from(const V* vertex, V* ball) const {
    V tilted = all(0);
    for (int j = 0; j < D; ++j) tilted = hn::MulAdd(vertex[j], all(tilt_[j]), tilted);
    for (int j = 0; j < D; ++j)
      ball[j] = hn::NegMulAdd(tilted, all(tilt_[j]), vertex[j]) + from_vertex_[j];
    return lane_dot<D>(ball, vertex) -
           hn::NegMulAdd(tilted, tilted, lane_dot<D>(vertex, vertex)) * all(0.5);
  }

  /// Negative for a vertex that a lesser face lacks, whose weight is zero.
  [[nodiscard]] HWY_INLINE V slot(int vertex) const { return face_[vertex].slot; }
  V weights[D];
  V centre[D];

 protected:
  static constexpr double absent = -1;
  // Squared ratios. A weight errs by about 2⁻⁵³ of the query's distance and of the edges' length,
  // each times the steepness, and so by under 2⁻⁴¹. The room and the height are differences, which
  // keep 47 and 33 of their bits.
  static constexpr double most_magnified = 0x1p24;
  static constexpr double least_room = 0x1p-6;
  static constexpr double least_height = 0x1p-40;
  // Where a weight is about zero, radii cannot tell a face from its part. The face then stands.
  static constexpr double clear_gain = 1 - 0x1p-50;

  /// The best part of a face so far. Offsets are from the joining vertex, and sheared.
  struct Choice {
    V squared_radius = all(infinity);
    Vertex others[D - 1];
    V weights[D - 1];
    V middle[D];  // The circumcentre
    V rest[D];    // From the face's span to the query
    V room, root;
    Mask is_accurate;
  };

  static HWY_INLINE V all(double x) { return hn::Set(tag, x); }
  static HWY_INLINE void blend(Mask mask, V from, V& to) { to = hn::IfThenElse(mask, from, to); }
  static HWY_INLINE void blend(Mask mask, const Vertex& from, Vertex& to) {
    for (int j = 0; j < D; ++j) blend(mask, from.point[j], to.point[j]);
    blend(mask, from.slot, to.slot);
  }
  /// Takes x's part along the axis off it, and returns that in lengths of the axis.
  static HWY_INLINE V remove(const V* axis, V inverse, V* x) {
    const V along = lane_dot<D>(axis, x) * inverse;
    for (int j = 0; j < D; ++j) x[j] = hn::NegMulAdd(along, axis[j], x[j]);
    return along;
  }
  HWY_INLINE void shear(V* x) const {
    V tilt[D];
    for (int j = 0; j < D; ++j) tilt[j] = all(tilt_[j]);
    remove(tilt, all(0.5), x);
  }

  /// Offers the face of the joining vertex and these others.
  template <int... Others>
  HWY_INLINE void offer(const V (&edges)[D][D], const V* query, V squared_reach, Mask wanted,
                        Choice& best) const {
    constexpr int count = sizeof...(Others);
    constexpr std::array<int, D> others{Others...};
    for (int k = 0; k < count; ++k) wanted = hn::And(wanted, face_[others[k]].slot > all(absent));
    if (hn::AllFalse(tag, wanted)) return;

    V axes[D][D], inverses[D], middles[D], rates[D], rest[D], middle[D];
    V room = squared_reach, lean = all(0), lengths = all(0), steepness = all(0);
    for (int j = 0; j < D; ++j) rest[j] = query[j], middle[j] = all(0);
    for (int k = 0; k < count; ++k) {
      const V* edge = edges[others[k]];
      std::copy_n(edge, D, axes[k]);
      // Twice, here and below, so that a short remainder is orthogonal too.
      for (int pass = 0; pass < 2 * k; ++pass) lean = lean + remove(axes[0], inverses[0], axes[1]);
      const V squared = lane_dot<D>(axes[k], axes[k]), length = lane_dot<D>(edge, edge);
      inverses[k] = all(1) / squared;
      middles[k] = k == 0 ? all(0.5) : (length - lean * lengths) * all(0.5) * inverses[k];
      lengths = lengths + length;
      steepness = hn::MulAdd(hn::MulAdd(lean, lean, all(1)), inverses[k], steepness);
      const V along = remove(axes[k], inverses[k], rest);
      rates[k] = middles[k] - along - remove(axes[k], inverses[k], rest);
      room = hn::NegMulAdd(rates[k] * squared, rates[k], room);
      for (int j = 0; j < D; ++j) middle[j] = hn::MulAdd(middles[k], axes[k][j], middle[j]);
    }
    const V height = lane_dot<D>(rest, rest);
    const V root = hn::Sqrt(height * room);
    V shares[D - 1], own = all(1);
    for (int k = D - 2; k >= 0; --k) {
      shares[k] = k < count ? hn::NegMulAdd(all(1) + root / room, rates[k], middles[k]) : all(0);
      if (k + 1 < count) shares[k] = hn::NegMulAdd(lean, shares[k + 1], shares[k]);
      own = own - shares[k];
      wanted = hn::And(wanted, shares[k] >= all(0));
    }
    const V squared_radius = lane_dot<D>(middle, middle) + height + room + root + root;
    const Mask wins = hn::And(hn::And(wanted, own >= all(0)),
                              squared_radius < best.squared_radius * all(clear_gain));

    const V distance = lane_dot<D>(query, query);
    const Mask is_accurate = hn::And(
        hn::And(room > all(least_room) * squared_reach, height > all(least_height) * distance),
        steepness * distance * (steepness * lengths) < all(most_magnified));
    best.is_accurate = hn::Or(hn::And(wins, is_accurate), hn::AndNot(wins, best.is_accurate));
    blend(wins, squared_radius, best.squared_radius);
    blend(wins, room, best.room), blend(wins, root, best.root);
    for (int j = 0; j < D; ++j)
      blend(wins, middle[j], best.middle[j]), blend(wins, rest[j], best.rest[j]);
    for (int k = 0; k + 1 < D; ++k) {
      blend(wins, shares[k], best.weights[k]);
      if (k < count) blend(wins, face_[others[k]], best.others[k]);
      if (k >= count) blend(wins, all(absent), best.others[k].slot);
    }
  }

  Vertex face_[D];
  V from_vertex_[D];  // To the centre, sheared twice, as a power needs it
  Mask is_accurate_;
  double tilt_[D];
};

}  // namespace barynet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
