// Compiled once for each SIMD target, hence the toggling guard.
#if defined(BARYNET_BALL_SOLVER_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef BARYNET_BALL_SOLVER_INL
#undef BARYNET_BALL_SOLVER_INL
#else
#define BARYNET_BALL_SOLVER_INL
#endif

#include "face_solver.hpp"
#include "growing_ball-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace barynet::HWY_NAMESPACE {

/// Wolfe's minimum-norm-point method, in which the next vertex is the first sample that an empty
/// ball meets as it grows from the face towards the query. Every face on the way is Delaunay and
/// each is nearer to the query than the last, so it cannot cycle. It ends on the face that holds
/// the query or, if the ball grows for ever, on the face that holds the hull's nearest point.
template <class Real, int D>
class BallSolver final : public FaceSolver {
 public:
  explicit BallSolver(Index dimension)
      : d_(dimension),
        ball_(dimension),
        frame_(dimension),
        weights_(dimension + 1),
        target_(dimension + 1),
        normal_(dimension),
        centre_(dimension),
        offset_(dimension) {}

  bool solve(const SampleIndex& index, const Resolution& resolution, Search& search) override {
    assert(!search.working.empty());
    resolution_ = &resolution;
    const Index nearest = ball_.restart(index, search);
    frame_.restart(ball_.point(nearest), search.probe.query());
    ball_.hold(nearest);
    face_.assign(1, nearest);
    weights_[0] = 1;
    if (!approach()) return false;

    if (!open_) measure_shape();
    if (!last_resort && steepness_ * size_ > worst_condition) return false;
    polish_centre();
    if (!last_resort && !is_clear_cut()) return false;
    return polish_weights(search.probe.query()) && report(search);
  }

 private:
  static constexpr bool last_resort = !std::is_same_v<Real, double>;
  // However coarse the coordinates, a sample this far off a plane, in radians, is off it.
  static constexpr double widest_spread = 0x1p-16;
  // Refining through the normal equations converges while κ² · 2⁻⁵³ < 1.
  static constexpr double worst_condition = 0x1p26;
  // So a weight errs by about κ · 2⁻⁵⁰ = 2⁻²⁴ at most before that; this is 16 times more.
  static constexpr double most_weight_noise = 0x1p-20;
  // A ball inflated by more would catch samples that only the precise solver can rule out.
  static constexpr double widest_slack = 0x1p-10;

  bool approach() {
    for (Index steps = 1000 + 100 * d_ + 10 * ball_.count(); steps > 0; --steps) {
      open_ = false;
      if (frame_.edges() == d_) return true;
      const Real squared = frame_.squared_residual();
      if (squared <= noise<Real> * noise<Real> * 16 * d_ && frame_.holds_query(noise<Real>))
        return true;
      if (squared < vanishing_square) return true;
      aim();

      const Index hit = ball_.first_hit(normal_.data(), face_[0]);
      open_ = !any_beyond_plane(hit);
      if (open_) return true;
      ball_.grow_to(hit, normal_.data());
      if (!frame_.add(ball_.point(hit))) return false;
      ball_.hold(hit);
      weights_[size_of(face_)] = 0;
      face_.push_back(hit);
      shed_vertices();
    }
    return false;
  }

  void aim() {
    const Real distance = sqrt(frame_.squared_residual());
    const Real reciprocal = 1 / distance;
    distance_ = static_cast<double>(distance);
    for (Index j = 0; j < d_; ++j) normal_[j] = frame_.residual()[j] * reciprocal;
  }

  /// Samples within rounding of the face's plane do not make the query an inside one.
  bool any_beyond_plane(Index hit) {
    if (hit != ball_.none &&
        ball_.slope(hit) > 4 * widest_spread * (distance_to(hit) + distance_)) {
      return true;
    }
    measure_plane();
    for (Index i = 0; i < ball_.count() && hit != ball_.none; ++i) {
      if (ball_.slope(i) <= 0 || ball_.is_held(i)) continue;
      frame_.offset_of(ball_.point(i), offset_.data());
      if (side_of(ball_.point(i), offset_.data(), distance_to(i)) > 0) return true;
    }
    return false;
  }

  /// 1 beyond the face's plane, −1 behind it, and 0 within its blur.
  int side_of(const double* x, const Real* offset, double distance) {
    for (const double* vertex : frame_.vertices()) {
      const auto is_near = [&](double a, double b) { return std::abs(a - b) <= twin_reach_; };
      if (std::equal(x, x + d_, vertex, is_near)) return side_beside(x, vertex);
    }
    const auto height = static_cast<double>(dot<D>(normal_.data(), offset, d_));
    const int side = height > 0 ? 1 : -1;
    if (std::abs(height) <= least_spread_ * distance) return 0;
    if (std::abs(height) > thickness_ + spread_ * distance) return side;
    double blur = least_spread_ * distance + blur_ * frame_.coordinate_sum(offset);
    blur += std::min(rounding_across_plane(offset), widest_spread * distance);
    return std::abs(height) > blur ? side : 0;
  }

  /// The blur would let a vertex and its near twin each pass for the other.
  [[nodiscard]] int side_beside(const double* x, const double* vertex) const {
    double height = 0;
    for (Index j = 0; j < d_; ++j) height += static_cast<double>(normal_[j]) * (x[j] - vertex[j]);
    const double blur = widest_spread * std::sqrt(squared_distance(x, vertex, d_));
    return int{height > blur} - int{height < -blur};
  }

  /// How far rounding can have moved a sample across the plane, relative to the first vertex.
  /// Coordinates that are equal were rounded alike.
  [[nodiscard]] double rounding_across_plane(const Real* offset) const {
    double sum = 0;
    for (Index j = 0; j < d_; ++j) {
      const double step = std::abs(static_cast<double>(offset[j]));
      sum += std::abs(static_cast<double>(normal_[j])) *
             std::min(step, rounding_at_face(j) + noise<double> * step);
    }
    return sum;
  }

  [[nodiscard]] double rounding_at_face(Index axis) const {
    return std::max(resolution_->least_rounding[axis],
                    noise<double> * std::abs(frame_.origin()[axis]));
  }

  [[nodiscard]] double distance_to(Index i) const {
    return std::sqrt(squared_distance(ball_.point(i), frame_.origin(), d_));
  }

  /// Moves towards the projection on the face's span, dropping each vertex whose weight runs out.
  void shed_vertices() {
    while (true) {
      const Index count = size_of(face_);
      frame_.coordinates(target_.data());
      const Real lowest = *std::min_element(target_.begin(), target_.begin() + count);
      if (lowest >= 0 || (lowest > -most_weight_noise && lowest > -weight_noise())) break;
      Index leaving = 0;
      Real step = 2;
      for (Index i = 0; i < count; ++i) {
        if (target_[i] < 0 && weights_[i] < step * (weights_[i] - target_[i])) {
          step = weights_[i] / (weights_[i] - target_[i]);
          leaving = i;
        }
      }
      for (Index i = 0, kept = 0; i < count; ++i) {
        if (i == leaving) continue;
        weights_[kept++] = std::max(weights_[i] + step * (target_[i] - weights_[i]), Real(0));
      }
      ball_.release(face_[leaving]);
      face_.erase(face_.begin() + leaving);
      frame_.drop(leaving);
    }
    for (Index i = 0; i < size_of(face_); ++i) weights_[i] = std::max(target_[i], Real(0));
  }

  double weight_noise() {
    return noise<Real> * frame_.steepness() * (frame_.longest_edge() + frame_.distance_to_query());
  }

  void measure_shape() {
    steepness_ = frame_.steepness();
    size_ = frame_.longest_edge();
  }

  /// How far rounding, of the coordinates and of the normal, can move the face's plane.
  void measure_plane() {
    frame_.make_orthogonal(normal_.data());
    measure_shape();
    blur_ = 0;
    for (const double* vertex : frame_.vertices().subspan(1)) {
      frame_.offset_of(vertex, offset_.data());
      const auto height = static_cast<double>(dot<D>(normal_.data(), offset_.data(), d_));
      blur_ = std::max(blur_, 4 * std::abs(height) + rounding_across_plane(offset_.data()));
    }
    thickness_ = 0;
    for (Index j = 0; j < d_; ++j) {
      thickness_ += std::abs(static_cast<double>(normal_[j])) * rounding_at_face(j);
    }
    blur_ = size_ > 0 ? std::min(blur_, widest_spread / (steepness_ + 1 / size_)) : 0;
    least_spread_ = size_ > 0 ? blur_ / size_ : 0;
    spread_ = least_spread_ + 2 * blur_ * steepness_ + 2 * noise<double>;
    twin_reach_ =
        size_ > 0 ? std::min(4 * (thickness_ + blur_) / widest_spread, widest_spread * size_) : 0;
  }

  [[nodiscard]] bool is_within_rounding_of_hull() const {
    double rounding = 0;
    for (Index j = 0; j < d_; ++j) {
      rounding += std::abs(static_cast<double>(normal_[j])) * resolution_->rounding[j];
    }
    return distance_ <= rounding;
  }

  /// One Newton step puts the vertices on the ball to within `centre_error_`.
  void polish_centre() {
    Real* centre = centre_.data();
    ball_.centre_from(frame_.origin(), centre);
    if (open_) add_multiple(-dot<D>(centre, normal_.data(), d_), normal_.data(), centre, d_);
    for (Index i = 0; i < frame_.edges(); ++i) target_[i] = power(frame_.vertices()[i + 1]) * 0.5;
    frame_.solve_transposed(target_.data());
    for (Index i = 0; i < frame_.edges(); ++i) add_multiple(target_[i], frame_.axis(i), centre, d_);
    radius_ = std::sqrt(static_cast<double>(dot<D>(centre, centre, d_)));
    // An edge's power |t|² − 2c·t has terms of at most size² and 2 · radius · size.
    centre_error_ = noise<Real> * size_ * (size_ + 2 * radius_);
  }

  /// Leaves x's offset from the first vertex in `offset_`.
  Real power(const double* x) {
    frame_.offset_of(x, offset_.data());
    return ball_.height(offset_.data()) - 2 * dot<D>(centre_.data(), offset_.data(), d_);
  }

  /// Whether every other sample is outside the probe's region by more than rounding.
  bool is_clear_cut() {
    for (Index i = 0; i < ball_.count(); ++i) {
      if (ball_.is_held(i)) continue;
      const auto excess = static_cast<double>(power(ball_.point(i)));
      const Real* offset = offset_.data();
      const double distance = std::sqrt(static_cast<double>(dot<D>(offset, offset, d_)));
      if (open_) {
        const int side = side_of(ball_.point(i), offset, distance);
        if (side > 0) return false;
        if (side < 0 || frame_.edges() == 0) continue;
      }
      const double spare = excess - noise<Real> * distance * (distance + 2 * radius_);
      if (spare > centre_error_ * steepness_ * distance) continue;
      if (spare <= centre_error_ * frame_.coordinate_sum(offset)) return false;
    }
    return true;
  }

  /// Refines the weights of a thin face or a far query, so that they do not depend on the route.
  bool polish_weights(const double* query) {
    frame_.coordinates(weights_.data());
    if constexpr (!last_resort) {
      if (steepness_ * (size_ + frame_.distance_to_query()) > weight_tolerance / noise<double>) {
        residual_moments(frame_.vertices(), query, d_, &weights_[1], target_.data());
        frame_.solve_transposed(target_.data());
        frame_.solve(target_.data());
        for (Index i = 0; i < frame_.edges(); ++i) {
          if (std::abs(target_[i]) * steepness_ * size_ > 1) return false;
          weights_[i + 1] += target_[i];
        }
        frame_.complete(weights_.data());
      }
    }
    const Real lowest = *std::min_element(weights_.begin(), weights_.begin() + size_of(face_));
    return lowest > (last_resort ? -most_weight_noise : -negligible_weight);
  }

  bool report(Search& search) {
    Probe& probe = search.probe;
    // The power's error grows in proportion to the distance r; r ≤ (r²/size + size)/2.
    const double error_rate = centre_error_ * steepness_ + 2 * noise<double> * radius_;
    const double slack = size_ > 0 ? noise<double> + error_rate / (2 * size_) : 0;
    if (!last_resort && slack > widest_slack) return false;
    const double twins = open_ ? 4 * radius_ * twin_reach_ * static_cast<double>(d_) : 0;
    probe.set_ball(1 - std::min(slack, 0.5), error_rate * size_ / 2 + twins);
    for (Index j = 0; j < d_; ++j) {
      probe.origin()[j] = frame_.origin()[j];
      // A lone vertex of the hull is Delaunay whatever else lies in its plane.
      probe.centre()[j] = open_ && size_ == 0 ? 0 : static_cast<double>(centre_[j]);
      probe.normal()[j] = static_cast<double>(normal_[j]);
    }
    probe.close();
    if (open_) {
      probe.set_plane(thickness_, least_spread_, spread_);
      frame_.steepness();
      frame_.steepest_gradient(blur_, probe.blur_slope());
    }
    search.inside = !open_ || is_within_rounding_of_hull();
    search.at_sample = !open_ && size_ == 0;

    search.vertices.clear();
    search.weights.clear();
    double total = 0;
    for (Index i = 0; i < size_of(face_); ++i) {
      const auto weight = static_cast<double>(weights_[i]);
      search.vertices.push_back(search.working[face_[i]]);
      total += search.weights.emplace_back(weight > noise<double> ? weight : 0);
    }
    assert(total > 0 && size_of(search.vertices) <= d_ + 1);
    for (double& weight : search.weights) weight /= total;
    return true;
  }

  Dimension<D> d_;
  GrowingBall<Real, D> ball_;
  FaceFrame<Real, D> frame_;
  std::vector<Index> face_;  // Positions in the working set
  std::vector<Real> weights_;
  std::vector<Real> target_;
  std::vector<Real> normal_;
  std::vector<Real> centre_;
  std::vector<Real> offset_;
  const Resolution* resolution_ = nullptr;
  bool open_ = false;
  double distance_ = 0;  // From the face to the query
  double steepness_ = 0;
  double size_ = 0;
  double blur_ = 0;  // Of each vertex, across the plane
  double thickness_ = 0;
  double least_spread_ = 0;
  double spread_ = 0;
  double twin_reach_ = 0;  // Along each axis, from a vertex
  double radius_ = 0;
  double centre_error_ = 0;
};

}  // namespace barynet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
