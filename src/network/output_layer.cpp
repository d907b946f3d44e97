#include "output_layer.hpp"

#include <cmath>

#include "barynet/geometry/dimension.hpp"

namespace barynet {
namespace {

// Gains are summed as differences from the heaviest one. That keeps samples and constants exact,
// and a large common offset out of the rounding; halves cannot overflow.

template <int Width>
Slot heaviest(const Slot* slots, const double* weights, Dimension<Width> width) {
  Slot slot = slots[0];
  double most = weights[0];
  for (Index k = 1; k < width; ++k) {
    slot ^= (slot ^ slots[k]) & -static_cast<Slot>(weights[k] > most);
    most = std::max(most, weights[k]);
  }
  return slot;
}

template <int Width>
void sum_one_target(const SparseWeights& piece, const double* gains, double* values) {
  const Dimension<Width> width(piece.width);
  const Slot* slots = piece.slots.data();
  const double* weights = piece.weights.data();
  for (const Index query : piece.queries) {
    const double base = gains[heaviest(slots, weights, width)] / 2;
    double sum = 0;
    for (Index k = 0; k < width; ++k) sum += *weights++ * (gains[*slots++] / 2 - base);
    values[query] = 2 * (base + sum);
  }
}

void sum_many_targets(const SparseWeights& piece, MatrixView gains, Matrix& values) {
  const Dimension<any_dimension> width(piece.width);
  for (Index row = 0; row < piece.rows(); ++row) {
    const auto slots = piece.slots_of(row);
    const auto weights = piece.weights_of(row);
    const auto base = gains.row(heaviest(slots.data(), weights.data(), width));
    const auto sum = values.row(piece.queries[row]);
    std::ranges::fill(sum, 0);
    for (Index k = 0; k < width; ++k) {
      const double weight = weights[k];
      if (weight == 0) continue;
      const auto gain = gains.row(slots[k]);
      for (Index j = 0; j < size_of(sum); ++j) sum[j] += weight * (gain[j] / 2 - base[j] / 2);
    }
    for (Index j = 0; j < size_of(sum); ++j) sum[j] = 2 * (base[j] / 2 + sum[j]);
  }
}

template <int Width, class SquaredLength>
void bound_rows(const SparseWeights& piece, const double* points, Index dimension,
                std::span<double> bounds, const SquaredLength& squared_length) {
  const Dimension<Width> width(piece.width);
  const Slot* slots = piece.slots.data();
  const double* weights = piece.weights.data();
  const double* query = piece.points.data();
  for (const Index position : piece.queries) {
    double sum = 0;
    for (Index k = 0; k < width; ++k) {
      sum += std::abs(weights[k]) * squared_length(points + slots[k] * dimension, query);
    }
    bounds[position] = sum / 2;
    slots += width, weights += width, query += dimension;
  }
}

}  // namespace

void sum_channels(const SparseWeights& piece, MatrixView gains, Matrix& values) {
  if (gains.columns() > 1) return sum_many_targets(piece, gains, values);
  with_dimension<2, 5>(
      piece.width, [&]<int Width>() { sum_one_target<Width>(piece, gains.data(), values.data()); });
}

void bound_errors(const SparseWeights& piece, const DistributedSamples& samples,
                  std::span<double> bounds) {
  const InputMap& map = samples.map();
  const double* points = samples.index().points().data();
  const std::vector<double> units = map.axis_units();
  if (units.empty()) {
    std::vector<double> offset(map.dimension());
    std::vector<double> user(map.inputs());
    return bound_rows<any_dimension>(
        piece, points, map.dimension(), bounds, [&](auto* x, auto* query) {
          for (Index j = 0; j < size_of(offset); ++j) offset[j] = x[j] - query[j];
          map.offset_to_user(offset.data(), user.data());
          return std::inner_product(user.begin(), user.end(), user.begin(), 0.0);
        });
  }
  const bool simplex = piece.width == map.dimension() + 1;
  with_dimension<1, 4>(simplex ? map.dimension() : 0, [&]<int D>() {
    const Dimension<D> d(map.dimension());
    bound_rows<D == any_dimension ? D : D + 1>(piece, points, d, bounds, [&](auto* x, auto* query) {
      double sum = 0;
      for (Index j = 0; j < d; ++j) {
        const double offset = (x[j] - query[j]) * units[j];
        sum += offset * offset;
      }
      return sum;
    });
  });
}

}  // namespace barynet
