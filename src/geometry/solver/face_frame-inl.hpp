// Compiled once for each SIMD target, hence the toggling guard.
#if defined(BARYNET_FACE_FRAME_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef BARYNET_FACE_FRAME_INL
#undef BARYNET_FACE_FRAME_INL
#else
#define BARYNET_FACE_FRAME_INL
#endif

#include <hwy/highway.h>

#include <cmath>
#include <span>
#include <type_traits>
#include <vector>

#include "barynet/geometry/box.hpp"
#include "barynet/geometry/dimension.hpp"

HWY_BEFORE_NAMESPACE();
namespace barynet::HWY_NAMESPACE {

using std::sqrt;

template <int D, class Real>
HWY_INLINE Real dot(const Real* a, const Real* b, Index count) {
  Real sum = 0;
  Index j = 0;
  if constexpr (D == any_dimension && std::is_same_v<Real, double>) {
    namespace hn = hwy::HWY_NAMESPACE;
    const hn::ScalableTag<double> tag;
    const auto lanes = static_cast<Index>(hn::Lanes(tag));
    auto even = hn::Zero(tag);
    auto odd = even;
    for (; j + 2 * lanes <= count; j += 2 * lanes) {
      even = hn::MulAdd(hn::LoadU(tag, a + j), hn::LoadU(tag, b + j), even);
      odd = hn::MulAdd(hn::LoadU(tag, a + j + lanes), hn::LoadU(tag, b + j + lanes), odd);
    }
    sum = hn::GetLane(hn::SumOfLanes(tag, hn::Add(even, odd)));
  }
  for (; j < count; ++j) sum += a[j] * b[j];
  return sum;
}

template <class Real>
HWY_INLINE void add_multiple(Real factor, const Real* HWY_RESTRICT from, Real* HWY_RESTRICT to,
                             Index count) {
  for (Index j = 0; j < count; ++j) to[j] += factor * from[j];
}

/// A face and a query's projection on its span, kept as the QR factors of the edges from the
/// first vertex. Adding or dropping a vertex costs O(d²).
template <class Real, int D>
class FaceFrame {
 public:
  explicit FaceFrame(Index dimension)
      : d_(dimension), along_(dimension), residual_(dimension), scratch_(dimension) {}

  void restart(const double* vertex, const double* query) {
    vertices_.assign(1, vertex);
    query_ = query;
    for (Index j = 0; j < d_; ++j) residual_[j] = Real(query[j]) - vertex[j];
    clean_residual_ = squared_residual();
  }

  [[nodiscard]] Index edges() const { return size_of(vertices_) - 1; }
  [[nodiscard]] std::span<const double* const> vertices() const { return vertices_; }
  [[nodiscard]] const double* origin() const { return vertices_[0]; }
  /// From the projection to the query.
  [[nodiscard]] const Real* residual() const { return residual_.data(); }
  [[nodiscard]] Real squared_residual() const { return dot<D>(residual(), residual(), d_); }
  [[nodiscard]] const Real* axis(Index i) const { return &axes_[i * d_]; }

  void offset_of(const double* x, Real* offset) const {
    for (Index j = 0; j < d_; ++j) offset[j] = Real(x[j]) - origin()[j];
  }

  /// False if the vertex lies in the face's span.
  bool add(const double* vertex) {
    assert(edges() <= d_);
    const Index k = edges();
    if (size_of(reciprocals_) == k) {
      axes_.resize((k + 1) * d_);
      triangle_.resize((k + 1) * d_);
      reciprocals_.resize(k + 1);
    }
    Real* fresh = &axes_[k * d_];
    Real* column = &triangle_[k * d_];
    offset_of(vertex, fresh);
    std::fill_n(column, k, Real(0));
    const Real before = dot<D>(fresh, fresh, d_);
    remove_span(fresh, column);
    Real squared = dot<D>(fresh, fresh, d_);
    // Gram–Schmidt loses as many bits of orthogonality as the length loses: here at most three.
    if (squared * 64 < before) {
      remove_span(fresh, column);
      squared = dot<D>(fresh, fresh, d_);
    }
    if (!(squared > 0)) return false;
    column[k] = sqrt(squared);
    reciprocals_[k] = 1 / column[k];
    for (Index j = 0; j < d_; ++j) fresh[j] *= reciprocals_[k];
    vertices_.push_back(vertex);

    along_[k] = dot<D>(fresh, residual(), d_);
    add_multiple(-along_[k], fresh, residual_.data(), d_);
    if (k + 1 == d_) {
      std::fill(residual_.begin(), residual_.end(), Real(0));
      clean_residual_ = 0;
    } else if (squared_residual() * 256 < clean_residual_) {
      // What is left is mostly rounding unless it is made orthogonal again.
      remove_span(residual_.data(), along_.data());
      clean_residual_ = squared_residual();
    }
    return true;
  }

  void drop(Index vertex) {
    assert(edges() > 0 && vertex <= edges());
    const Index k = edges();
    if (vertex == 0) {
      // Measuring from the next vertex changes only the first row.
      for (Index i = 1; i < k; ++i) triangle_[i * d_] -= triangle_[0];
      along_[0] -= triangle_[0];
    }
    for (Index i = std::max<Index>(vertex - 1, 0); i + 1 < k; ++i) rotate_out(i, k);
    add_multiple(along_[k - 1], axis(k - 1), residual_.data(), d_);
    clean_residual_ = std::max(clean_residual_, squared_residual());
    vertices_.erase(vertices_.begin() + vertex);
  }

  /// The projection's barycentric coordinates.
  void coordinates(Real* weights) const {
    std::copy_n(along_.begin(), edges(), weights + 1);
    solve(weights + 1);
    complete(weights);
  }

  /// Sets the first weight from the others.
  void complete(Real* weights) const {
    weights[0] = 1;
    for (Index i = 1; i <= edges(); ++i) weights[0] -= weights[i];
  }

  /// x ← R⁻¹x
  void solve(Real* x) const {
    for (Index i = edges() - 1; i >= 0; --i) {
      x[i] *= reciprocals_[i];
      add_multiple(-x[i], &triangle_[i * d_], x, i);
    }
  }

  /// x ← R⁻ᵀx
  void solve_transposed(Real* x) const {
    for (Index i = 0; i < edges(); ++i) {
      x[i] = (x[i] - dot<D>(&triangle_[i * d_], x, i)) * reciprocals_[i];
    }
  }

  /// The sum of the magnitudes of an offset's coordinates along the edges.
  double coordinate_sum(const Real* offset) {
    for (Index i = 0; i < edges(); ++i) scratch_[i] = dot<D>(axis(i), offset, d_);
    solve(scratch_.data());
    double sum = 0;
    for (Index i = 0; i < edges(); ++i) sum += std::abs(static_cast<double>(scratch_[i]));
    return sum;
  }

  /// Estimates the most that `coordinate_sum` can be for a unit offset, as LINPACK does.
  double steepness() {
    for (Index i = 0; i < edges(); ++i) {
      const Real known = dot<D>(&triangle_[i * d_], scratch_.data(), i);
      scratch_[i] = ((known > 0 ? -1 : 1) - known) * reciprocals_[i];
    }
    return 2 * std::sqrt(static_cast<double>(dot<D>(scratch_.data(), scratch_.data(), edges())));
  }

  /// Right after `steepness`: the gradient of a signed sum of coordinates that is about that steep.
  void steepest_gradient(double factor, double* gradient) const {
    std::fill_n(gradient, Index{d_}, 0.0);
    for (Index i = 0; i < edges(); ++i) {
      const double share = factor * static_cast<double>(scratch_[i]);
      for (Index j = 0; j < d_; ++j) gradient[j] += share * static_cast<double>(axis(i)[j]);
    }
  }

  /// Whether the residual is no more than `noise` times the face's extent, along every axis.
  [[nodiscard]] bool holds_query(double noise) const {
    for (Index j = 0; j < d_; ++j) {
      double extent = 0;
      for (const double* vertex : vertices_)
        extent = std::max(extent, std::abs(vertex[j] - query_[j]));
      if (std::abs(static_cast<double>(residual_[j])) > noise * extent) return false;
    }
    return true;
  }

  /// Makes x orthogonal to the edges themselves, down to its smallest components.
  void make_orthogonal(Real* x) {
    for (Index i = 0; i < edges(); ++i) {
      scratch_[i] = 0;
      for (Index j = 0; j < d_; ++j)
        scratch_[i] += x[j] * (Real(vertices_[i + 1][j]) - origin()[j]);
    }
    solve_transposed(scratch_.data());
    for (Index i = 0; i < edges(); ++i) add_multiple(-scratch_[i], axis(i), x, d_);
  }

  [[nodiscard]] double longest_edge() const {
    double squared = 0;
    for (Index i = 0; i < edges(); ++i) {
      const Real* column = &triangle_[i * d_];
      squared = std::max(squared, static_cast<double>(dot<D>(column, column, i + 1)));
    }
    return std::sqrt(squared);
  }

  [[nodiscard]] double distance_to_query() const {
    return std::sqrt(squared_distance(origin(), query_, d_));
  }

 private:
  /// Moves the part of x that lies in the span to `coefficients`.
  void remove_span(Real* x, Real* coefficients) {
    for (Index i = 0; i < edges(); ++i) scratch_[i] = dot<D>(axis(i), x, d_);
    for (Index i = 0; i < edges(); ++i) {
      add_multiple(-scratch_[i], axis(i), x, d_);
      coefficients[i] += scratch_[i];
    }
  }

  /// Moves column i + 1 to place i, with the Givens rotation that keeps R triangular.
  void rotate_out(Index i, Index columns) {
    Real* column = &triangle_[i * d_];
    std::copy_n(column + d_, i + 2, column);
    const Real length = sqrt(column[i] * column[i] + column[i + 1] * column[i + 1]);
    reciprocals_[i] = 1 / length;
    const Real cosine = column[i] * reciprocals_[i];
    const Real sine = column[i + 1] * reciprocals_[i];
    column[i] = length;
    for (Index c = i + 2; c < columns; ++c) {
      rotate(cosine, sine, &triangle_[c * d_ + i], &triangle_[c * d_ + i + 1], 1);
    }
    rotate(cosine, sine, &along_[i], &along_[i + 1], 1);
    rotate(cosine, sine, &axes_[i * d_], &axes_[(i + 1) * d_], d_);
  }

  static HWY_INLINE void rotate(Real cosine, Real sine, Real* HWY_RESTRICT a, Real* HWY_RESTRICT b,
                                Index count) {
    for (Index j = 0; j < count; ++j) {
      const Real first = cosine * a[j] + sine * b[j];
      b[j] = cosine * b[j] - sine * a[j];
      a[j] = first;
    }
  }

  Dimension<D> d_;
  const double* query_ = nullptr;
  std::vector<const double*> vertices_;
  std::vector<Real> axes_;         // Q, an axis to a row
  std::vector<Real> triangle_;     // R, a column to a row
  std::vector<Real> reciprocals_;  // Of R's diagonal
  std::vector<Real> along_;        // The query's offset along each axis
  std::vector<Real> residual_;
  std::vector<Real> scratch_;
  Real clean_residual_ = 0;  // The largest squared residual since it was last made orthogonal
};

}  // namespace barynet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
