// Compiled once for each SIMD target, hence the toggling guard.
#if defined(BARYNET_GROWING_BALL_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef BARYNET_GROWING_BALL_INL
#undef BARYNET_GROWING_BALL_INL
#else
#define BARYNET_GROWING_BALL_INL
#endif

#include "barynet/geometry/search.hpp"
#include "face_frame-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace barynet::HWY_NAMESPACE {

/// Eight roundings of a double; double-double operations err by up to 2⁻¹⁰¹ each.
template <class Real>
inline constexpr double noise = std::is_same_v<Real, double> ? 0x1p-50 : 0x1p-98;

/// A ball with no sample of the working set inside it, and each sample's power with respect to it.
template <class Real, int D>
class GrowingBall {
 public:
  static constexpr Index none = -1;

  explicit GrowingBall(Index dimension)
      : d_(dimension),
        centre_(dimension),
        offset_(dimension),
        tilt_(dimension),
        start_(dimension) {}

  /// Starts as the largest empty ball about a point near the answer's centre. Returns the sample
  /// that it touches.
  Index restart(const SampleIndex& index, const Search& search) {
    count_ = size_of(search.working);
    std::copy(index.tilt().begin(), index.tilt().end(), tilt_.begin());
    points_.resize(count_);
    for (Index i = 0; i < count_; ++i) points_[i] = index.point(search.working[i]);
    choose_start(search);
    load_panels();

    // Under the tilt, the ball about `start_` has this for its linear term.
    for (Index j = 0; j < d_; ++j) centre_[j] = Real(start_[j]) - reference_[j];
    add_multiple(-dot<D>(tilt_.data(), centre_.data(), d_), tilt_.data(), centre_.data(), d_);
    measure_slopes(centre_.data(), 0);
    Index nearest = 0;
    for (Index i = 0; i < count_; ++i) {
      powers_[i] -= 2 * slopes_[i];
      if (powers_[i] < powers_[nearest]) nearest = i;
    }
    const Real least = powers_[nearest];
    for (Index i = 0; i < count_; ++i) powers_[i] -= least;
    return nearest;
  }

  [[nodiscard]] Index count() const { return count_; }
  [[nodiscard]] const double* point(Index i) const { return points_[i]; }
  [[nodiscard]] double slope(Index i) const { return static_cast<double>(slopes_[i]); }

  /// A vertex stays on the ball, and cannot be hit again until it is released.
  void hold(Index i) { floors_[i] = infinity; }
  void release(Index i) {
    floors_[i] = floor_of(i);
    powers_[i] = 0;
  }
  [[nodiscard]] bool is_held(Index i) const { return floors_[i] == infinity; }

  /// The first sample that the ball meets as its centre moves along `normal`, which is orthogonal
  /// to the held vertices' span.
  Index first_hit(const Real* normal, Index vertex) {
    for (Index j = 0; j < d_; ++j) offset_[j] = Real(points_[vertex][j]) - reference_[j];
    measure_slopes(normal, -dot<D>(normal, offset_.data(), d_));
    const double floor = floor_of(vertex);
    Index best = none;
    Real best_slope = 0;
    Real best_power = 1;
    for (Index i = 0; i < count_; ++i) {
      const Real power = std::max(powers_[i], Real(0x1p-700));
      if (slopes_[i] * best_power > best_slope * power && slopes_[i] > floors_[i] + floor) {
        best = i;
        best_slope = slopes_[i];
        best_power = power;
      }
    }
    return best;
  }

  void grow_to(Index hit, const Real* normal) {
    assert(hit != none && !is_held(hit));
    const Real step = std::max(powers_[hit], Real(0)) / slopes_[hit];
    add_multiple(-step, slopes_.data(), powers_.data(), size_of(powers_));
    add_multiple(step * 0.5, normal, centre_.data(), d_);
  }

  /// The c for which the power is height(t) − 2c·t, with t measured from a vertex.
  void centre_from(const double* vertex, Real* centre) {
    for (Index j = 0; j < d_; ++j) offset_[j] = Real(vertex[j]) - reference_[j];
    for (Index j = 0; j < d_; ++j) centre[j] = centre_[j] - offset_[j];
    add_multiple(dot<D>(tilt_.data(), offset_.data(), d_), tilt_.data(), centre, d_);
  }

  [[nodiscard]] Real height(const Real* offset) const {
    const Real tilted = dot<D>(tilt_.data(), offset, d_);
    return dot<D>(offset, offset, d_) - tilted * tilted;
  }

 private:
  // A start a hundred times too far off costs the heights four digits.
  static constexpr double far_square = 1e4;
  static constexpr Index panel = D == any_dimension ? 32 : 4;

  /// Slopes below this are rounding.
  [[nodiscard]] double floor_of(Index i) const { return noise<Real> * lengths_[i]; }

  void choose_start(const Search& search) {
    const Probe& last = search.probe;
    // In high dimension the last answer's centre saves half the steps.
    bool resume = D == any_dimension && !search.vertices.empty() && !last.is_open();
    double least = infinity;
    for (const double* x : points_) {
      const double squared = squared_distance(x, last.query(), d_);
      if (squared < least) {
        least = squared;
        reference_ = x;
      }
    }
    if (resume) {
      double squared = 0;
      for (Index j = 0; j < d_; ++j) squared += last.centre()[j] * last.centre()[j];
      resume = squared < far_square * least;
    }
    // A far query would swamp the heights, and any start will do.
    const bool far = least > far_square;
    for (Index j = 0; j < d_; ++j) {
      start_[j] =
          resume ? last.origin()[j] + last.centre()[j] : (far ? reference_[j] : last.query()[j]);
    }
  }

  void load_panels() {
    const Index padded = (count_ + panel - 1) / panel * panel;
    panels_.resize(padded * d_);
    powers_.resize(padded);
    slopes_.resize(padded);
    lengths_.resize(padded);
    floors_.resize(padded);
    for (Index i = 0; i < padded; ++i) {
      const double* x = i < count_ ? points_[i] : reference_;
      Real* column = &panels_[i / panel * panel * d_ + i % panel];
      for (Index j = 0; j < d_; ++j) offset_[j] = Real(x[j]) - reference_[j];
      for (Index j = 0; j < d_; ++j) column[j * panel] = offset_[j];
      powers_[i] = height(offset_.data());
      lengths_[i] = std::sqrt(static_cast<double>(powers_[i]));
      floors_[i] = floor_of(i);
    }
  }

  void measure_slopes(const Real* direction, Real constant) {
    const Real* x = panels_.data();
    for (Index first = 0; first < size_of(slopes_); first += panel) {
      Real sums[panel];
      for (Real& sum : sums) sum = constant;
      for (Index j = 0; j < d_; ++j, x += panel) {
        const Real factor = direction[j];
#pragma omp simd
        for (Index i = 0; i < panel; ++i) sums[i] += factor * x[i];
      }
      std::copy_n(sums, panel, &slopes_[first]);
    }
  }

  Dimension<D> d_;
  Index count_ = 0;
  const double* reference_ = nullptr;  // The sample nearest the query; panels hold offsets from it
  std::vector<const double*> points_;
  std::vector<Real> panels_;
  std::vector<Real> powers_;
  std::vector<Real> slopes_;
  std::vector<double> lengths_;
  std::vector<double> floors_;
  std::vector<Real> centre_;
  std::vector<Real> offset_;
  std::vector<Real> tilt_;
  std::vector<double> start_;
};

}  // namespace barynet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
