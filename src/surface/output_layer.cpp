#include "output_layer.hpp"

#include <cmath>
#include <ranges>

#include "output_kernels.hpp"

namespace barynet {
namespace {

/// Sorted queries' results lie far apart, so each is fetched ahead of its turn.
Index later_query(const SparseWeights& piece, Index row) {
  constexpr Index ahead = 16;
  return piece.queries[std::min(row + ahead, piece.rows() - 1)];
}

/// The first of the largest, without a branch to mispredict.
Index heaviest(std::span<const double> weights) {
  Index best = 0;
  double most = weights[0];
  for (Index k = 1; k < size_of(weights); ++k) {
    best += (k - best) * Index{weights[k] > most};
    most = std::max(most, weights[k]);
  }
  return best;
}

/// Gains are summed as differences from the heaviest one. That keeps samples and constants exact,
/// and a large common offset out of the rounding; halves cannot overflow.
template <class Targets>
[[gnu::always_inline]] inline void sum_row(std::span<const Slot> slots,
                                           std::span<const double> weights, MatrixView gains,
                                           const Targets& targets, std::span<double> sum) {
  const auto base = gains.row(slots[heaviest(weights)]);
  if (sum.size() == 1) {
    double lone = 0;
    for (Index k = 0; k < size_of(slots); ++k) {
      if (weights[k] != 0) lone += weights[k] * (gains.data()[slots[k]] / 2 - base[0] / 2);
    }
    sum[0] = 2 * (base[0] / 2 + lone);
    return;
  }
  for (const Index j : targets) sum[j] = 0;
  for (Index k = 0; k < size_of(slots); ++k) {
    const double weight = weights[k];
    if (weight == 0) continue;
    const auto gain = gains.row(slots[k]);
    for (const Index j : targets) sum[j] += weight * (gain[j] / 2 - base[j] / 2);
  }
  for (const Index j : targets) sum[j] = 2 * (base[j] / 2 + sum[j]);
}

}  // namespace

void sum_channels(const SparseWeights& piece, MatrixView gains, Matrix& values) {
  Index row = gains.columns() == 1 ? sum_simplices(piece, gains.data(), values.data()) : 0;
  for (; row < piece.rows(); ++row) {
    __builtin_prefetch(values.row(later_query(piece, row)).data(), 1);
    sum_row(piece.slots_of(row), piece.weights_of(row), gains,
            std::views::iota(Index{0}, gains.columns()), values.row(piece.queries[row]));
  }
}

void sum_channels(std::span<const Slot> slots, std::span<const double> weights, MatrixView gains,
                  std::span<const std::uint32_t> targets, std::span<double> values) {
  sum_row(slots, weights, gains, targets, values);
}

ErrorBound::ErrorBound(const DistributedSamples& samples)
    : map_(samples.map()),
      points_(samples.index().points()),
      units_(map_.axis_units()),
      offset_(units_.empty() ? map_.dimension() : 0),
      user_(units_.empty() ? map_.inputs() : 0) {}

inline double ErrorBound::squared_length(const double* x, const double* query) {
  if (units_.size() == 2)
    return std::pow((x[0] - query[0]) * units_[0], 2) + std::pow((x[1] - query[1]) * units_[1], 2);
  double sum = 0;
  for (Index j = 0; j < size_of(units_); ++j) sum += std::pow((x[j] - query[j]) * units_[j], 2);
  if (!units_.empty()) return sum;
  for (Index j = 0; j < size_of(offset_); ++j) offset_[j] = x[j] - query[j];
  map_.offset_to_user(offset_.data(), user_.data());
  return std::inner_product(user_.begin(), user_.end(), user_.begin(), 0.0);
}

double ErrorBound::of(std::span<const double> query, std::span<const Slot> slots,
                      std::span<const double> weights) {
  double sum = 0;
  for (Index k = 0; k < size_of(slots); ++k)
    sum += std::abs(weights[k]) * squared_length(points_.row(slots[k]).data(), query.data());
  return sum / 2;
}

void ErrorBound::set(const SparseWeights& piece, std::span<double> bounds) {
  Index row =
      units_.empty() ? 0 : bound_simplices(piece, points_.data(), units_.data(), bounds.data());
  for (; row < piece.rows(); ++row) {
    __builtin_prefetch(&bounds[later_query(piece, row)], 1);
    bounds[piece.queries[row]] =
        of(piece.points.row(row), piece.slots_of(row), piece.weights_of(row));
  }
}

}  // namespace barynet
