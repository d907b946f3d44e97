// Compiled once for each SIMD target, hence the toggling guard.
#if defined(BARYNET_TIES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef BARYNET_TIES_INL
#undef BARYNET_TIES_INL
#else
#define BARYNET_TIES_INL
#endif

#include "space/volumes-inl.hpp"

#if HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128
HWY_BEFORE_NAMESPACE();
namespace barynet::HWY_NAMESPACE::space {

/// A ball's centre, in twice the precision. The tilt acts on offsets from the query.
struct WideCentre {
  std::array<Wide, 3> doubled;
  std::array<V, 3> query, tilt;

  /// How much greater the power of `to` is than that of `from`. It errs by a few roundings of the
  /// tilt's part.
  HWY_INLINE V rise(const std::array<V, 3>& from, const std::array<V, 3>& to) const {
    Wide sum{hn::Zero(tag), hn::Zero(tag)};
    V along = hn::Zero(tag), beside = hn::Zero(tag);
    for (int j = 0; j < 3; ++j) {
      const Wide edge = wide_difference(to[j], from[j]);
      sum = sum + edge * (wide_difference(to[j], hn::Neg(from[j])) - doubled[j]);
      along = hn::MulAdd(tilt[j], edge.high, along);
      beside = hn::MulAdd(tilt[j], (to[j] - query[j]) + (from[j] - query[j]), beside);
    }
    return hn::NegMulAdd(along, beside, sum.high) + sum.low;
  }
};

/// The samples that lie on a ball to within rounding. All those of two coaxial circles lie on one,
/// and the tilt tells a sample from its neighbours by less than a rounding.
class Ties {
 public:
  void assign(const SampleIndex& index, std::span<const Slot> slots) {
    blocks_.resize((size_of(slots) + lanes - 1) / lanes);
    for (Index k = 0; k < size_of(blocks_) * lanes; ++k) {
      const Slot slot = slots[std::min(k, size_of(slots) - 1)];
      blocks_[k / lanes].points.set(static_cast<int>(k % lanes), index.point(slot));
      blocks_[k / lanes].slots[k % lanes] = slot;
    }
  }

  struct Deepest {
    double power;
    Slot slot;
  };
  /// Of those that are not vertices of the ball. `first` is one that is.
  HWY_INLINE Deepest deepest(const WideCentre& centre, const std::array<V, 3>& first,
                             const std::array<Slot, 4>& vertices) const {
    V least = hn::Set(tag, infinity), slots = hn::Zero(tag);
    for (const Block& block : blocks_) {
      const V own = hn::LoadU(tag, block.slots.data());
      const V power = centre.rise(first, block.points.load());
      auto is_deeper = power < least;
      for (const Slot vertex : vertices)
        is_deeper = hn::AndNot(own == hn::Set(tag, vertex), is_deeper);
      least = hn::IfThenElse(is_deeper, power, least);
      slots = hn::IfThenElse(is_deeper, own, slots);
    }
    const V power = hn::MinOfLanes(tag, least);
    const V slot = hn::MaxOfLanes(tag, hn::IfThenElseZero(least == power, slots));
    return {hn::GetLane(power), static_cast<Slot>(hn::GetLane(slot))};
  }

  /// Of `deepest`, in nanoseconds.
  [[nodiscard]] Index cost() const { return 20 * (size_of(blocks_) + 1); }

 private:
  struct Block {
    LanePoints<lanes> points;
    std::array<double, lanes> slots;
  };

  std::vector<Block> blocks_;
};

}  // namespace barynet::HWY_NAMESPACE::space
HWY_AFTER_NAMESPACE();
#endif

#endif
