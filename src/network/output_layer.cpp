#include "output_layer.hpp"

#include <cmath>

#include "output_kernels.hpp"

namespace barynet {

void sum_channels(const SparseWeights& piece, MatrixView gains, Matrix& values) {
  // Gains are summed as differences from the heaviest one. That keeps samples and constants exact,
  // and a large common offset out of the rounding; halves cannot overflow.
  Index row = gains.columns() == 1 ? sum_simplices(piece, gains.data(), values.data()) : 0;
  for (; row < piece.rows(); ++row) {
    const auto slots = piece.slots_of(row);
    const auto weights = piece.weights_of(row);
    const auto base = gains.row(slots[std::ranges::max_element(weights) - weights.begin()]);
    const auto sum = values.row(piece.queries[row]);
    std::ranges::fill(sum, 0);
    for (Index k = 0; k < piece.width; ++k) {
      const double weight = weights[k];
      if (weight == 0) continue;
      const auto gain = gains.row(slots[k]);
      for (Index j = 0; j < size_of(sum); ++j) sum[j] += weight * (gain[j] / 2 - base[j] / 2);
    }
    for (Index j = 0; j < size_of(sum); ++j) sum[j] = 2 * (base[j] / 2 + sum[j]);
  }
}

void bound_errors(const SparseWeights& piece, const DistributedSamples& samples,
                  std::span<double> bounds) {
  const InputMap& map = samples.map();
  const MatrixView points = samples.index().points();
  const std::vector<double> units = map.axis_units();
  std::vector<double> offset(units.empty() ? map.dimension() : 0);
  std::vector<double> user(units.empty() ? map.inputs() : 0);
  const auto squared_length = [&](const double* x, const double* query) {
    double sum = 0;
    for (Index j = 0; j < size_of(units); ++j) sum += std::pow((x[j] - query[j]) * units[j], 2);
    if (!units.empty()) return sum;
    for (Index j = 0; j < size_of(offset); ++j) offset[j] = x[j] - query[j];
    map.offset_to_user(offset.data(), user.data());
    return std::inner_product(user.begin(), user.end(), user.begin(), 0.0);
  };
  Index row =
      units.empty() ? 0 : bound_simplices(piece, points.data(), units.data(), bounds.data());
  for (; row < piece.rows(); ++row) {
    double sum = 0;
    for (Index k = 0; k < piece.width; ++k) {
      sum +=
          std::abs(piece.weights_of(row)[k]) *
          squared_length(points.row(piece.slots_of(row)[k]).data(), piece.points.row(row).data());
    }
    bounds[piece.queries[row]] = sum / 2;
  }
}

}  // namespace barynet
