// Compiled once for each SIMD target, hence the toggling guard.
#if defined(BARYNET_LISTED_FACES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef BARYNET_LISTED_FACES_INL
#undef BARYNET_LISTED_FACES_INL
#else
#define BARYNET_LISTED_FACES_INL
#endif

#include "resting_face-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace barynet::HWY_NAMESPACE {

/// Finds the near face of a query in each lane, among one list of samples. Only what rounding
/// leaves in no doubt is accepted, so the answers agree with `NearSolver`.
template <int D>
class ListedFaces : public RestingFaces<D> {
  using Base = RestingFaces<D>;

 public:
  using Base::lanes, Base::tag;
  using typename Base::Mask, typename Base::V, typename Base::Vertex;
  static constexpr Index longest_list = 1 << 12;

  /// The faces begin at `start`, which must be listed. After that, each begins as its lane's last.
  void use(const SampleIndex& index, std::span<const Slot> samples, Slot start) {
    assert(size_of(samples) <= longest_list);
    this->begin(index, start);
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
  }

  /// Returns a bit for each lane that is sure of its face.
  HWY_INLINE unsigned solve(const V* query, V reach) {
    Vertex joining = face_[0];
    face_[0].slot = all(absent);
    auto active = hn::Not(hn::FirstN(tag, 0));
    for (int step = 0; step < most_steps; ++step) {
      this->join(joining, query, reach * reach, active);
      const Pricing found = price();
      active = found.is_cut;
      if (hn::AllFalse(tag, active) || step + 1 == most_steps)
        return bits_of(tag, hn::And(found.is_clear, is_accurate_)) & ~in_long_ties();
      joining = fetch(found.deepest);
    }
    return 0;
  }

 private:
  using Base::absent, Base::all, Base::least_clearance;
  using Base::face_, Base::from_vertex_, Base::is_accurate_, Base::tilt_;
  static constexpr hn::RebindToSigned<typename Base::Tag> whole{};
  static constexpr int most_steps =
      8 * D;  // Only a lane that rounding sends in circles needs more.

  struct Listed {
    double offset[D];
    double half_height;
    double point[D];
    double slot;
  };
  struct Pricing {
    V deepest;  // Its last bits are a place in the list
    Mask is_cut;
    Mask is_clear;
  };

  /// Finds each ball's deepest sample, and counts those that may touch it.
  HWY_INLINE Pricing price() const {
    V vertex[D], ball[D];
    for (int j = 0; j < D; ++j) vertex[j] = face_[0].point[j] - all(origin_[j]);
    const V base = this->ball_from(vertex, ball);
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

  double origin_[D];
  Buffer<Listed> listed_;
};

}  // namespace barynet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
