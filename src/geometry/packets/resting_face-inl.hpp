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

/// Finds the near face of a query in each lane, among one list of samples. The sample nearest to a
/// ball's centre joins its face, and the ball then rests on the best part of that face. It shrinks
/// each time, until it is empty. Only what rounding leaves in no doubt is accepted, so the answers
/// agree with `NearSolver`.
template <int D>
class RestingFaces {
 public:
  using Tag = hn::CappedTag<double, 8>;
  using V = hn::Vec<Tag>;
  static constexpr Tag tag{};
  static constexpr Index lanes = hn::MaxLanes(Tag());
  static constexpr Index longest_list = 1 << 12;

  /// The faces begin at `start`, which must be listed. After that, each begins as its lane's last.
  void use(const SampleIndex& index, std::span<const Slot> samples, Slot start) {
    assert(size_of(samples) <= longest_list);
    std::copy_n(index.tilt().begin(), D, tilt_);
    std::copy_n(index.point(start), D, origin_);
    listed_.resize(samples.size());
    for (Index i = 0; i < size_of(samples); ++i) {
      Listed& sample = listed_[i];
      double squared = 0, tilted = 0;
      for (int j = 0; j < D; ++j) {
        sample.point[j] = index.points().data()[Index{samples[i]} * D + j];
        sample.offset[j] = sample.point[j] - origin_[j];
        squared += sample.offset[j] * sample.offset[j];
        tilted += sample.offset[j] * tilt_[j];
      }
      sample.half_height = (squared - tilted * tilted) / 2;
      sample.slot = samples[i];
    }
    for (int k = 0; k < D; ++k) {
      face_[k].slot = all(k == 0 ? start : absent);
      for (int j = 0; j < D; ++j) face_[k].point[j] = all(origin_[j]);
    }
  }

  /// Returns a bit for each lane that is sure of its face.
  HWY_INLINE unsigned solve(const V* query, V reach) {
    Vertex joining = face_[0];
    face_[0].slot = all(absent);
    auto active = hn::Not(hn::FirstN(tag, 0));
    for (int step = 0; step < most_steps; ++step) {
      join(joining, query, reach * reach, active);
      const Pricing found = price();
      active = found.is_cut;
      if (hn::AllFalse(tag, active) || step + 1 == most_steps)
        return bits_of(tag, hn::And(found.is_clear, is_accurate_)) & ~in_long_ties();
      joining = fetch(found.deepest);
    }
    return 0;
  }

  /// Negative for a vertex that a lesser face lacks, whose weight is zero.
  [[nodiscard]] HWY_INLINE V slot(int vertex) const { return face_[vertex].slot; }
  V weights[D];
  V centre[D];

 private:
  using Mask = hn::Mask<Tag>;
  static constexpr hn::RebindToSigned<Tag> whole{};
  static constexpr double absent = -1;
  static constexpr int most_steps =
      8 * D;  // Only a lane that rounding sends in circles needs more.
  // Squared ratios. A weight errs by about 2⁻⁵³ of the query's distance and of the edges' length,
  // each times the steepness, and so by under 2⁻⁴¹. The room and the height are differences, which
  // keep 47 and 33 of their bits.
  static constexpr double most_magnified = 0x1p24;
  static constexpr double least_room = 0x1p-6;
  static constexpr double least_height = 0x1p-40;
  // Of the squared radius and the centre's squared offset. A half power near the ball is a sum of
  // terms that total six times that at most, each with some four roundings.
  static constexpr double least_clearance = 0x1p-48;
  // Where a weight is about zero, radii cannot tell a face from its part. The face then stands.
  static constexpr double clear_gain = 1 - 0x1p-50;

  struct Listed {
    double offset[D];
    double half_height;
    double point[D];
    double slot;
  };
  struct Vertex {
    V point[D];
    V slot;
  };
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
  struct Pricing {
    V deepest;  // Its last bits are a place in the list
    Mask is_cut;
    Mask is_clear;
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

  /// Finds each ball's deepest sample, and counts those that may touch it.
  HWY_INLINE Pricing price() const {
    V vertex[D], ball[D], tilted = all(0);
    for (int j = 0; j < D; ++j) {
      vertex[j] = face_[0].point[j] - all(origin_[j]);
      tilted = hn::MulAdd(vertex[j], all(tilt_[j]), tilted);
    }
    for (int j = 0; j < D; ++j)
      ball[j] = hn::NegMulAdd(tilted, all(tilt_[j]), vertex[j]) + from_vertex_[j];
    const V base = lane_dot<D>(ball, vertex) -
                   hn::NegMulAdd(tilted, tilted, lane_dot<D>(vertex, vertex)) * all(0.5);
    const V clearance =
        all(least_clearance) * (lane_dot<D>(ball, ball) + lane_dot<D>(from_vertex_, from_vertex_));
    const auto one = hn::Set(whole, 1), label = hn::Set(whole, longest_list - 1);
    auto number = hn::Zero(whole), touching = hn::Zero(whole);
    V deepest = hn::Zero(tag);
    for (const Listed& sample : listed_) {
      V half_power = all(sample.half_height) + base;
      for (int j = 0; j < D; ++j)
        half_power = hn::NegMulAdd(ball[j], all(sample.offset[j]), half_power);
      const auto labelled = hn::Or(hn::AndNot(label, hn::BitCast(whole, half_power)), number);
      deepest = hn::Min(deepest, hn::BitCast(tag, labelled));
      touching =
          hn::IfThenElse(hn::RebindMask(whole, half_power <= clearance), touching + one, touching);
      number = number + one;
    }
    for (const Vertex& own : face_)
      touching = touching + hn::BitCast(whole, hn::VecFromMask(tag, own.slot > all(absent)));
    const Mask is_cut = deepest < hn::Neg(clearance);
    return {deepest, is_cut, hn::AndNot(is_cut, hn::RebindMask(tag, touching == hn::Zero(whole)))};
  }

  /// The lanes whose balls rest on too many samples, but for the tilt.
  HWY_INLINE unsigned in_long_ties() const {
    if (size_of(listed_) < longest_tie) return 0;
    const V squared_radius = lane_dot<D>(from_vertex_, from_vertex_);
    V ties = all(0);
    for (const Listed& sample : listed_) {
      V offset[D];
      for (int j = 0; j < D; ++j) offset[j] = all(sample.point[j]) - face_[0].point[j];
      const V squared = lane_dot<D>(offset, offset);
      const V power = hn::NegMulAdd(all(2), lane_dot<D>(offset, from_vertex_), squared);
      const V most = all(tilt_lead * tilt_lead) * squared_radius * squared;
      ties = ties + hn::IfThenElseZero(power * power <= most, all(1));
    }
    return bits_of(tag, ties >= all(longest_tie));
  }

  HWY_INLINE Vertex fetch(V labelled) const {
    std::int64_t places[lanes];
    double columns[D + 1][lanes];
    hn::StoreU(hn::BitCast(whole, labelled), whole, places);
    for (Index lane = 0; lane < lanes; ++lane) {
      const Listed& sample = listed_[places[lane] & (longest_list - 1)];
      for (int j = 0; j < D; ++j) columns[j][lane] = sample.point[j];
      columns[D][lane] = sample.slot;
    }
    Vertex vertex;
    for (int j = 0; j < D; ++j) vertex.point[j] = hn::LoadU(tag, columns[j]);
    vertex.slot = hn::LoadU(tag, columns[D]);
    return vertex;
  }

  Vertex face_[D];
  V from_vertex_[D];  // To the centre, sheared twice, as a power needs it
  Mask is_accurate_;
  double tilt_[D];
  double origin_[D];
  Buffer<Listed> listed_;
};

}  // namespace barynet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
