// Compiled once for each SIMD target, so it has no include guard.

#include "correlation-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace barynet::HWY_NAMESPACE {

/// An ordinary kriging system in each lane: a query and `count` samples, with a sill of 1.
class LaneSystem {
 public:
  LaneSystem(Family family, Index dimension, Index count)
      : family_(family),
        d_(dimension),
        count_(count),
        order_((count + tile - 1) / tile * tile),
        matrix_(order_),
        offsets_((count + 1) * dimension),
        places_((count + 1) * dimension),
        noise_(order_),
        ones_(order_),
        weights_(order_),
        query_falls_(count) {
    for (Index i = count; i < order_; ++i) noise_[i] = ones_[i] = weights_[i] = spread(0);
  }

  /// The length of a vector for `solve`.
  [[nodiscard]] Index order() const { return order_; }
  /// Sample i's place, or the query's for i = count, in lengths from the first sample.
  [[nodiscard]] Pack* place(Index i) const { return &places_[i * d_]; }
  /// The caller sets each sample's variance of noise before `weigh`.
  [[nodiscard]] Pack& noise(Index i) const { return noise_[i]; }
  [[nodiscard]] const Pack* weights() const { return weights_.data(); }
  /// The falls of the correlations between the query and each sample.
  [[nodiscard]] const Pack* query_falls() const { return query_falls_.data(); }

  /// The same offsets before the metric is applied.
  [[nodiscard]] const Pack* offset(Index i) const { return &offsets_[i * d_]; }

  void load(const KrigingSamples& samples, const std::array<const Slot*, pack_size>& slots,
            const std::array<const double*, pack_size>& queries) const {
    const double* points = samples.points.data();
    auto* numbers = reinterpret_cast<double*>(offsets_.data());
    for (Index lane = 0; lane < pack_size; ++lane) {
      const double* origin = points + slots[lane][0] * d_;
      for (Index i = 0; i <= count_; ++i) {
        const double* x = i < count_ ? points + slots[lane][i] * d_ : queries[lane];
        for (Index j = 0; j < d_; ++j) numbers[(i * d_ + j) * pack_size + lane] = x[j] - origin[j];
      }
    }
    std::fill_n(places_.data(), (count_ + 1) * d_, spread(0));
    for (Index j = 0; j < d_; ++j) {
      samples.metric.for_image_of(j, [&](Index l, double entry) HWY_ATTR {
        for (Index i = 0; i <= count_; ++i) place(i)[l] += offset(i)[j] * spread(entry);
      });
    }
  }

  /// Finds the weights, and returns the variance of their error against the noiseless surface.
  /// `falls`, if given, gets those between the samples, as a packed lower triangle.
  Pack weigh(Pack* falls = nullptr) {
    for (Index i = 0; i < count_; ++i) {
      measure(i, matrix_.row(i));
      correlate(family_, matrix_.row(i), i, falls ? falls + place_in_triangle(i, 0) : nullptr);
      ones_[i] = spread(1);
    }
    for (Index i = count_; i < order_; ++i) std::fill_n(matrix_.row(i), i, spread(0));
    for (Index i = 0; i < order_; ++i) matrix_.row(i)[i] = spread(1) + noise_[i];
    factor();
    matrix_.solve_lower(ones_.data());
    mean_precision_ = pack_dot(ones_.data(), ones_.data(), count_);

    Pack* x = weights_.data();
    measure(count_, x);
    correlate(family_, x, count_, query_falls_.data());
    matrix_.solve_lower(x);
    const Pack explained = pack_dot(x, x, count_);
    const Pack multiplier = finish(x, spread(1));
    return hn::Max(hn::MulAdd(multiplier * multiplier, mean_precision_, spread(1) - explained),
                   spread(0));
  }

  /// Replaces a right-hand side by the solution whose entries add up to zero.
  void solve(Pack* x) const {
    std::fill(x + count_, x + order_, spread(0));
    matrix_.solve_lower(x);
    finish(x, spread(0));
  }

 private:
  static constexpr Index tile = 4;

  /// The squared distances from place i to those before it.
  HWY_INLINE void measure(Index i, Pack* out) const {
    with_dimension<2, 3>(d_, [&]<int D>() HWY_ATTR {
      const Dimension<D> d(d_);
      const Pack* own = place(i);
      for (Index k = 0; k < i; ++k) {
        Pack sum = spread(0);
        for (Index j = 0; j < d; ++j) {
          const Pack offset = own[j] - places_[k * d + j];
          sum = hn::MulAdd(offset, offset, sum);
        }
        out[k] = sum;
      }
    });
  }

  /// Completes a solution, from its lower half, so that it adds up to `total`. Returns the
  /// Lagrange multiplier.
  HWY_INLINE Pack finish(Pack* x, Pack total) const {
    const Pack multiplier = (total - pack_dot(ones_.data(), x, count_)) / mean_precision_;
    for (Index i = 0; i < count_; ++i) x[i] = hn::MulAdd(multiplier, ones_[i], x[i]);
    matrix_.solve_upper(x);
    return multiplier;
  }

  /// `PackedTriangle::factor` in square tiles. These systems outgrow the nearest cache, and a tile
  /// needs under half as many loads.
  void factor() const {
    for (Index top = 0; top < order_; top += tile) {
      for (Index left = 0; left < top; left += tile) factor_tile<false>(top, left);
      factor_tile<true>(top, top);
    }
  }

  template <bool Diagonal>
  HWY_INLINE void factor_tile(Index top, Index left) const {
    Pack* rows[tile];
    const Pack* above[tile];
    Pack sums[tile][tile];
#pragma GCC unroll 4
    for (Index a = 0; a < tile; ++a) {
      rows[a] = matrix_.row(top + a);
      above[a] = matrix_.row(left + a);
#pragma GCC unroll 4
      for (Index b = 0; b < tile; ++b)
        sums[a][b] = Diagonal && b > a ? spread(0) : rows[a][left + b];
    }
    for (Index k = 0; k < left; ++k) {
#pragma GCC unroll 4
      for (Index a = 0; a < tile; ++a) {
#pragma GCC unroll 4
        for (Index b = 0; b < (Diagonal ? a + 1 : tile); ++b)
          sums[a][b] = hn::NegMulAdd(rows[a][k], above[b][k], sums[a][b]);
      }
    }
#pragma GCC unroll 4
    for (Index b = 0; b < tile; ++b) {
      // No exact pivot is below the sample's noise.
      if (Diagonal) rows[b][left + b] = spread(1) / hn::Sqrt(hn::Max(sums[b][b], noise_[top + b]));
#pragma GCC unroll 4
      for (Index a = Diagonal ? b + 1 : 0; a < tile; ++a) {
        const Pack entry = rows[a][left + b] = sums[a][b] * above[b][left + b];
#pragma GCC unroll 4
        for (Index c = b + 1; c < (Diagonal ? a + 1 : tile); ++c)
          sums[a][c] = hn::NegMulAdd(entry, above[c][left + b], sums[a][c]);
      }
    }
  }

  Family family_;
  Index d_;
  Index count_;
  Index order_;  // Padded with samples that are correlated with nothing
  PackedTriangle<any_dimension> matrix_;
  Packs offsets_;
  Packs places_;
  Packs noise_;
  Packs ones_;  // After the lower solve
  Packs weights_;
  Packs query_falls_;
  Pack mean_precision_;
};

}  // namespace barynet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
