// Compiled once for each SIMD target, so it has no include guard.

#include "patch_lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace barynet::HWY_NAMESPACE {

/// A patch in each lane. Coordinates are offsets from the centre, in stencil radii.
template <int D, int Terms, int Neighbours>
class PatchFit {
 public:
  explicit PatchFit(const PatchRequest& request)
      : request_(request),
        d_(request.points.columns()),
        monomials_(Monomials::of(d_, request.degree)),
        terms_(size_of(monomials_.terms)),
        neighbours_(request.stencils.width - 1),
        knots_(request.splines ? spline_knots(d_, neighbours_) : 0),
        normal_(terms_),
        covariance_(knots_) {
    for (Index a = 0; a < d_; ++a) origin_[a] = spread(0);
  }

  void fit(const std::array<Index, pack_size>& numbers) {
    std::array<const Slot*, pack_size> stencils;
    for (Index lane = 0; lane < pack_size; ++lane)
      stencils[lane] = request_.stencils.of(numbers[lane]).data();
    for (Index k = 0; k < request_.stencils.metrics.columns(); ++k)
      metric_[k] =
          gathered([&](Index lane) { return request_.stencils.metrics(numbers[lane], k); });
    std::array<const Slot*, pack_size> rows = stencils;
    for (Index lane = 0; lane < pack_size && !request_.point_rows.empty(); ++lane)
      rows[lane] = &request_.point_rows[numbers[lane] * request_.stencils.width];
    gather_offsets(rows);
    factor_polynomial();
    factor_spline();
    for (Index target = 0; target < request_.values.columns(); ++target) {
      const double* values = request_.values.data() + target;
      const Index stride = request_.values.columns(), count = neighbours_;
      Pack* work = work_.data();
      for (Index j = 0; j <= count; ++j) {
        for (Index lane = 0; lane < pack_size; ++lane)
          set_lane(work[j], lane, values[stencils[lane][j] * stride]);
      }
      const Pack centre = work_[0];
      Pack lowest = centre;
      Pack highest = centre;
      for (Index j = 0; j < neighbours_; ++j) {
        const Pack next = work_[j + 1];
        lowest = hn::Min(lowest, next);
        highest = hn::Max(highest, next);
        work_[j] = (next - centre) * roots_[j];
      }
      const Pack range = ranges_[target] = highest - lowest;
      const Pack per_range = hn::IfThenElseZero(range > spread(0x1p-1000), spread(1) / range);
      roughness_[target] = fit_target(&coefficients_[target * (terms_ + knots_)], per_range);
    }
  }

  /// Moves to a query in each lane. The members below then give the results there.
  HWY_INLINE void move_to(const std::array<const double*, pack_size>& queries) {
    for (Index a = 0; a < d_; ++a)
      features_[a] = gathered([&](Index lane) { return queries[lane][a]; }) - centre_[a];
    apply_metric(features_.data());
    for (Index a = 0; a < d_; ++a) features_[a] = features_[a] * inverse_radius_;
    for (Index t = d_; t < terms_; ++t) {
      features_[t] = features_[monomials_.terms[t].parent] * features_[monomials_.terms[t].axis];
    }
    const Pack own = variogram(pack_dot(features_.data(), features_.data(), d_));
    // Exactly zero at the centre, where the patch must take its own value.
    const Pack rise = own - variogram(spread(0));
    for (Index j = 0; j < knots_; ++j) {
      features_[terms_ + j] = knot_variograms_[j] - variogram(gap(features_.data(), j)) + rise;
    }
    for (Index t = 0; t < terms_; ++t) whitened_[t] = features_[t];
    normal_.solve_lower(whitened_.data());
    const Pack leverage = least_leverage_ + pack_dot(whitened_.data(), whitened_.data(), terms_);
    const Pack excess =
        (leverage - spread(request_.leverage)) * spread(1 / (doubt_span * request_.leverage));
    // An overflow, even to NaN, counts as the most doubt.
    doubt_ = hn::IfThenElse(excess < spread(1), hn::Max(excess, spread(0)), spread(1));
  }

  [[nodiscard]] HWY_INLINE Pack trust() const {
    return spread(1) - doubt_ * doubt_ * (spread(3) - doubt_ - doubt_);
  }
  [[nodiscard]] HWY_INLINE Pack rise(Index target) const { return combine(features_, target); }
  [[nodiscard]] HWY_INLINE Pack mean_radius() const { return hn::Sqrt(mean_square_); }
  [[nodiscard]] HWY_INLINE Pack range(Index target) const { return ranges_[target]; }
  [[nodiscard]] HWY_INLINE Pack roughness(Index target) const { return roughness_[target]; }

  /// Prepares `slope`, and returns the trust's own derivative along this axis.
  Pack differentiate(Index axis) {
    for (Index a = 0; a < d_; ++a) derivatives_[a] = a == axis ? inverse_radius_ : spread(0);
    apply_metric(derivatives_.data());
    for (Index t = d_; t < terms_; ++t) {
      const auto [parent, factor] = monomials_.terms[t];
      derivatives_[t] = hn::MulAdd(derivatives_[parent], features_[factor],
                                   features_[parent] * derivatives_[factor]);
    }
    const Pack* query = features_.data();
    const Pack onward = pack_dot(query, derivatives_.data(), d_);
    const Pack own = variogram_rate(pack_dot(query, query, d_)) * onward;
    for (Index j = 0; j < knots_; ++j) {
      const Pack from_knot = onward - pack_dot(&offset(j, 0), derivatives_.data(), d_);
      derivatives_[terms_ + j] = own - variogram_rate(gap(query, j)) * from_knot;
    }
    const Pack rate = doubt_ * (doubt_ - spread(1)) * spread(12 / (doubt_span * request_.leverage));
    if (hn::AllTrue(LaneTag(), rate == spread(0))) return spread(0);
    for (Index t = 0; t < terms_; ++t) work_[t] = derivatives_[t];
    normal_.solve_lower(work_.data());
    return rate * pack_dot(work_.data(), whitened_.data(), terms_);
  }
  [[nodiscard]] Pack slope(Index target) const { return combine(derivatives_, target); }

  /// The weight of each of the stencil's values in the patch.
  const Pack* weigh() {
    weights_of(features_, weights_.data());
    weights_[0] += spread(1);
    return weights_.data();
  }
  /// After `weigh`.
  [[nodiscard]] Pack magnification() const {
    return hn::Sqrt(pack_dot(weights_.data(), weights_.data(), neighbours_ + 1));
  }
  /// After `weigh` and `differentiate`.
  [[nodiscard]] Pack magnification_slope() {
    weights_of(derivatives_, work_.data());
    return pack_dot(weights_.data(), work_.data(), neighbours_ + 1) / magnification();
  }

 private:
  /// Whether more is wanted than the ranges and roughnesses.
  [[nodiscard]] bool is_used() const { return request_.queries.rows() > 0; }

  /// The weight of each of the stencil's values in what `combine` makes of these features.
  void weights_of(const Packs& features, Pack* weights) {
    Pack* polynomial = adjoint_.data();
    Pack* spline = polynomial + terms_;
    for (Index t = 0; t < terms_ + knots_; ++t) polynomial[t] = features[t];
    covariance_.solve(spline);
    for (Index j = 0; j < knots_; ++j) spline[j] = spline[j] * inverse_roots_[j];
    for (Index t = 0; t < terms_; ++t) polynomial[t] -= pack_dot(term(t), spline, knots_);
    normal_.solve(polynomial);
    Pack total = spread(0);
    for (Index j = 0; j < neighbours_; ++j) {
      Pack sum = j < knots_ ? spline[j] : spread(0);
      for (Index t = 0; t < terms_; ++t) sum = hn::MulAdd(term(t)[j], polynomial[t], sum);
      total += weights[j + 1] = sum * roots_[j];
    }
    weights[0] = hn::Neg(total);
  }

  /// The matrices are lower triangular.
  HWY_INLINE void apply_metric(Pack* offset) const {
    if (request_.stencils.metrics.columns() == 0) return;
    for (Index a = d_ - 1; a >= 0; --a) offset[a] = pack_dot(&metric_[a * d_], offset, a + 1);
  }

  /// Of a Brownian surface, plus a cubic spline and a random plane. Like a thin plate it lies
  /// between rough and smooth, and it costs one square root.
  static HWY_INLINE Pack variogram(Pack squared) {
    const Pack padded = squared + spread(blunting * blunting);
    const Pack plane = hn::MulSub(squared, spread(plane_variance),
                                  spread(blunting * (brownian_share - blunting * blunting)));
    return hn::MulAdd(positive_root(padded), spread(brownian_share) - padded, plane);
  }
  /// Times an offset, this is the variogram's gradient.
  static HWY_INLINE Pack variogram_rate(Pack squared) {
    const Pack distance = hn::Sqrt(squared + spread(blunting * blunting));
    return spread(brownian_share) / distance - spread(3) * distance + spread(2 * plane_variance);
  }

  [[nodiscard]] HWY_INLINE Pack* term(Index t) const { return &design_[t * neighbours_]; }
  [[nodiscard]] HWY_INLINE Pack& offset(Index j, Index axis) const {
    return offsets_[j * d_ + axis];
  }
  [[nodiscard]] HWY_INLINE Pack gap(const Pack* point, Index j) const {
    Pack sum = spread(0);
    for (Index a = 0; a < d_; ++a) {
      const Pack step = point[a] - offset(j, a);
      sum = hn::MulAdd(step, step, sum);
    }
    return sum;
  }
  [[nodiscard]] HWY_INLINE Pack combine(const Packs& features, Index target) const {
    return pack_dot(features.data(), &coefficients_[target * (terms_ + knots_)], terms_ + knots_);
  }

  void gather_offsets(const std::array<const Slot*, pack_size>& stencils) {
    const double* points = request_.points.data();
    for (Index a = 0; a < d_; ++a) {
      centre_[a] = gathered([&](Index lane) { return points[stencils[lane][0] * d_ + a]; });
    }
    Pack* offsets = offsets_.data();
    const Dimension<D> d = d_;
    for (Index j = 0, count = neighbours_; j < count; ++j) {
      for (Index lane = 0; lane < pack_size; ++lane) {
        const double* point = points + stencils[lane][j + 1] * d;
        for (Index a = 0; a < d; ++a) set_lane(offsets[j * d + a], lane, point[a]);
      }
    }
    Pack squares = spread(0);
    for (Index j = 0; j < neighbours_; ++j) {
      for (Index a = 0; a < d_; ++a) offset(j, a) -= centre_[a];
      squares += pack_dot(&offset(j, 0), &offset(j, 0), d_);
      apply_metric(&offset(j, 0));
    }
    mean_square_ = squares * spread(1 / static_cast<double>(neighbours_));
    const Pack* last = &offset(neighbours_ - 1, 0);
    inverse_radius_ = spread(1) / hn::Sqrt(pack_dot(last, last, d_));
    for (Index i = 0; i < neighbours_ * d_; ++i) offsets_[i] = offsets_[i] * inverse_radius_;
  }

  void factor_polynomial() {
    for (Index j = 0; j < neighbours_; ++j) {
      const Pack squared = pack_dot(&offset(j, 0), &offset(j, 0), d_);
      inverse_roots_[j] = hn::MulAdd(squared, spread(1 - centre_scatter), spread(centre_scatter));
      roots_[j] = spread(1) / inverse_roots_[j];
      for (Index a = 0; a < d_; ++a) term(a)[j] = offset(j, a) * roots_[j];
    }
    for (Index t = d_; t < terms_; ++t) {
      const auto [parent, axis] = monomials_.terms[t];
      for (Index j = 0; j < neighbours_; ++j) term(t)[j] = term(parent)[j] * offset(j, axis);
    }
    normal_.set_products(monomials_, design_.data(), neighbours_);
    normal_.factor();
    // Even at its centre, a patch is of no use unless its slope is known.
    least_leverage_ = spread(0);
    for (Index a = 0; a < d_ && is_used(); ++a) {
      for (Index t = 0; t < terms_; ++t) work_[t] = spread(t == a ? slope_step : 0);
      normal_.solve_lower(work_.data());
      least_leverage_ += pack_dot(work_.data(), work_.data(), terms_);
    }
  }

  /// The covariance of the rises from the centre, which is positive definite.
  void factor_spline() {
    Pack* own = knot_variograms_.data();
    for (Index i = 0; i < knots_; ++i) own[i] = variogram(gap(origin_.data(), i));
    covariance_.factor([&](Index i, Index j) HWY_ATTR {
      return own[i] + own[j] +
             (i == j ? spread(nugget) : hn::Neg(variogram(gap(&offset(i, 0), j))));
    });
  }

  /// From the weighted rises in `work_`. Returns the roughness: the likeliest scale of the
  /// spline's random surface, in the values' range. A smooth residual needs far less than noise.
  /// The residuals beyond the knots add to it.
  Pack fit_target(Pack* polynomial, Pack per_range) {
    for (Index t = 0; t < terms_; ++t) polynomial[t] = pack_dot(term(t), work_.data(), neighbours_);
    normal_.solve(polynomial);
    Pack* spline = polynomial + terms_;
    Pack beyond = spread(0);
    for (Index j = 0; j < neighbours_; ++j) {
      Pack left = work_[j];
      for (Index t = 0; t < terms_; ++t) left = hn::NegMulAdd(term(t)[j], polynomial[t], left);
      if (j < knots_) {
        spline[j] = left * inverse_roots_[j];
      } else {
        beyond = hn::MulAdd(left * per_range, left * per_range, beyond);
      }
    }
    covariance_.solve_lower(spline);
    Pack squares = spread(0);
    for (Index j = 0; j < knots_; ++j) {
      const Pack whitened = spline[j] * per_range;
      squares = hn::MulAdd(whitened, whitened, squares);
    }
    if (is_used()) covariance_.solve_upper(spline);
    return hn::Sqrt(squares * spread(1 / static_cast<double>(std::max<Index>(1, knots_))) +
                    beyond * spread(outer_share / static_cast<double>(neighbours_)));
  }

  const PatchRequest& request_;
  Dimension<D> d_;
  const Monomials& monomials_;
  Dimension<Terms> terms_;
  Dimension<Neighbours> neighbours_;
  Index knots_;
  PackedTriangle<Terms> normal_;
  PackedTriangle<any_dimension> covariance_;
  Pack mean_square_ = spread(0);
  Pack inverse_radius_ = spread(0);
  Pack least_leverage_ = spread(0);
  Pack doubt_ = spread(0);
  Packs origin_{d_};
  Packs centre_{d_};
  Packs metric_{request_.stencils.metrics.columns()};
  Packs offsets_{neighbours_ * d_};
  Packs roots_{neighbours_};  // Of the least-squares weights
  Packs inverse_roots_{neighbours_};
  Packs design_{terms_ * neighbours_};
  Packs knot_variograms_{knots_};
  Packs coefficients_{request_.values.columns() * (terms_ + knots_)};
  Packs features_{terms_ + knots_};  // At the query: the monomials, then the covariances
  Packs derivatives_{terms_ + knots_};
  Packs adjoint_{terms_ + knots_};
  Packs weights_{neighbours_ + 1};
  Packs ranges_{request_.values.columns()};
  Packs roughness_{request_.values.columns()};
  Packs whitened_{terms_};
  Packs work_{std::max<Index>(neighbours_ + 1, terms_)};
};

}  // namespace barynet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
