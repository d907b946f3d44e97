// Compiled once for each SIMD target, hence the toggling guard.
#if defined(BARYNET_RESTING_FACE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef BARYNET_RESTING_FACE_INL
#undef BARYNET_RESTING_FACE_INL
#else
#define BARYNET_RESTING_FACE_INL
#endif

#include "barynet/geometry/sample_index.hpp"
#include "index/load_points-inl.hpp"
#include "solver/face_frame-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace barynet::HWY_NAMESPACE {

/// A face of up to D vertices, ready to be tried as the near face of a query in each lane. It
/// accepts only what rounding leaves in no doubt, and so agrees with `NearSolver`.
template <int D>
class RestingFace {
 public:
  using Tag = hn::CappedTag<double, 8>;
  using V = hn::Vec<Tag>;
  static constexpr Tag tag{};

  /// A face whose vertices are too many or span too little will fit no query. `frame` is scratch.
  void prepare(const SampleIndex& index, std::span<const Slot> face, FaceFrame<double, D>& frame) {
    *this = {};
    if (size_of(face) > D) return;
    for (int k = 0; k <= D; ++k) vertices_[k] = face[k < size_of(face) ? k : 0];
    std::copy_n(index.point(face[0]), D, origin_);
    std::copy_n(index.tilt().begin(), D, tilt_);
    double corners[D][D] = {};
    frame.restart(corners[0], corners[0]);
    for (Index k = 1; k < size_of(face); ++k) {
      for (int j = 0; j < D; ++j) corners[k][j] = index.point(face[k])[j] - origin_[j];
      add_multiple(-dot<D>(tilt_, corners[k], D) / 2, tilt_, corners[k], D);
      if (!frame.add(corners[k])) return;
      circumcentre_[k - 1] = dot<D>(corners[k], corners[k], D) / 2;
    }
    frame.solve_transposed(circumcentre_);
    squared_steepness_ = 0;
    for (Index k = 0; k < frame.edges(); ++k) {
      add_multiple(circumcentre_[k], frame.axis(k), middle_, D);
      std::copy_n(frame.axis(k), D, axes_[k]);
      inverse_[k][k] = 1;
      frame.solve(inverse_[k]);
      squared_steepness_ += dot<D>(inverse_[k], inverse_[k], D - 1);
    }
  }

  /// Padded with the first, whose extra weights are zero.
  [[nodiscard]] const std::array<Slot, D + 1>& vertices() const { return vertices_; }

  /// Sets D weights and the ball's centre. Returns those of the `lanes` in which no weight is
  /// negative and the other `samples` are clear of the ball. One that spoils all moves forward.
  HWY_INLINE unsigned fit(const V* query, V reach, unsigned lanes, const double* points,
                          std::span<Slot> samples, V* weights, V* centre) const {
    V rest[D], rates[D - 1];
    for (int j = 0; j < D; ++j) rest[j] = query[j] - all(origin_[j]);
    shear(rest);
    const V squared_length = lane_dot<D>(rest, rest);
    V room = reach * reach;
    for (int k = 0; k + 1 < D; ++k) {
      // Twice, so that what is left of a query close to the face is orthogonal to it.
      const V along = remove(axes_[k], rest);
      rates[k] = all(circumcentre_[k]) - along - remove(axes_[k], rest);
      room = hn::NegMulAdd(rates[k], rates[k], room);
    }
    const V height = lane_dot<D>(rest, rest);
    const V slide = hn::Sqrt(height / room);
    weights[0] = all(1);
    V lowest = all(1);
    for (int i = 0; i + 1 < D; ++i) {
      V weight = hn::Zero(tag);
      for (int k = i; k + 1 < D; ++k)
        weight = hn::MulAdd(all(inverse_[k][i]),
                            hn::NegMulAdd(all(1) + slide, rates[k], all(circumcentre_[k])), weight);
      weights[0] = weights[0] - (weights[i + 1] = weight);
      lowest = hn::Min(lowest, weight);
    }
    lanes &= bits_of(tag, hn::Min(lowest, weights[0]) >= hn::Zero(tag)) &
             bits_of(tag, room > all(least_room) * reach * reach) &
             bits_of(tag, height > all(least_height) * squared_length) &
             bits_of(tag, all(squared_steepness_) * squared_length < all(most_magnified));
    if (lanes == 0) return 0;

    const V onward = all(1) + all(1) / slide;
    for (int j = 0; j < D; ++j) centre[j] = hn::MulAdd(onward, rest[j], all(middle_[j]));
    shear(centre);
    const V clearance = all(least_clearance) * lane_dot<D>(centre, centre);
    for (Slot& slot : samples) {
      bool is_vertex = false;
      for (int k = 0; k < D; ++k) is_vertex |= slot == vertices_[k];
      if (is_vertex) continue;
      double t[D], squared = 0, tilted = 0;
      for (int j = 0; j < D; ++j) {
        t[j] = points[Index{slot} * D + j] - origin_[j];
        squared += t[j] * t[j];
        tilted += t[j] * tilt_[j];
      }
      V half_power = all((squared - tilted * tilted) / 2);
      for (int j = 0; j < D; ++j) half_power = hn::NegMulAdd(centre[j], all(t[j]), half_power);
      if ((lanes &= bits_of(tag, half_power > clearance)) != 0) continue;
      std::swap(slot, samples[(&slot - samples.data()) / 4]);
      return 0;
    }
    for (int j = 0; j < D; ++j) centre[j] = centre[j] + all(origin_[j]);
    return lanes;
  }

 private:
  // Squared ratios. A weight errs by about 2⁻⁵³ of the query's distance times the steepness, and so
  // by under 2⁻⁴². The room and the height are differences, which keep 47 and 33 of their bits.
  static constexpr double most_magnified = 0x1p22;
  static constexpr double least_room = 0x1p-6;
  static constexpr double least_height = 0x1p-40;
  // Of the squared radius. A sample near the ball has |t| ≤ 2r, so its half power is a sum of terms
  // that total 4r² at most, each with some eight roundings.
  static constexpr double least_clearance = 0x1p-48;

  static HWY_INLINE V all(double x) { return hn::Set(tag, x); }
  /// Takes `share` of x's product with the axis off x, along that axis, and returns it.
  static HWY_INLINE V remove(const double* axis, V* x, double share = 1) {
    V along = x[0] * all(axis[0]);
    for (int j = 1; j < D; ++j) along = hn::MulAdd(x[j], all(axis[j]), along);
    along = along * all(share);
    for (int j = 0; j < D; ++j) x[j] = hn::NegMulAdd(along, all(axis[j]), x[j]);
    return along;
  }
  HWY_INLINE void shear(V* x) const { remove(tilt_, x, 0.5); }

  std::array<Slot, D + 1> vertices_{};
  double origin_[D] = {};
  double tilt_[D] = {};
  // A lesser face leaves zeros in these.
  double axes_[D - 1][D] = {};
  double circumcentre_[D - 1] = {};    // Along the axes
  double middle_[D] = {};              // The same point, from the first vertex
  double inverse_[D - 1][D - 1] = {};  // The weights' gradients along each axis
  double squared_steepness_ = infinity;
};

}  // namespace barynet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
