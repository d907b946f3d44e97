#include "output_layer.hpp"

#include <cmath>

#include "barynet/geometry/dimension.hpp"

namespace barynet {
namespace {

template <int Width>
void sum_one_target(const SparseWeights& piece, const double* gains, bool convex, double* values) {
  const Dimension<Width> width(piece.width);
  const Slot* slots = piece.slots.data();
  const double* weights = piece.weights.data();
  for (const Index query : piece.queries) {
    double sum = 0, lowest = convex ? infinity : -infinity, highest = -lowest;
    for (Index k = 0; k < width; ++k) {
      const double gain = gains[*slots++];
      sum += *weights++ * gain;
      lowest = std::min(lowest, gain);
      highest = std::max(highest, gain);
    }
    values[query] = std::min(std::max(sum, lowest), highest);
  }
}

void sum_many_targets(const SparseWeights& piece, MatrixView gains, bool convex, Matrix& values) {
  const Index targets = gains.columns();
  std::vector<double> lowest(targets);
  std::vector<double> highest(targets);
  for (Index row = 0; row < piece.rows(); ++row) {
    double* sum = values.row(piece.queries[row]).data();
    for (Index j = 0; j < targets; ++j) {
      sum[j] = 0;
      lowest[j] = convex ? infinity : -infinity;
      highest[j] = -lowest[j];
    }
    for (Index k = 0; k < piece.width; ++k) {
      const double weight = piece.weights_of(row)[k];
      if (weight == 0) continue;
      const double* gain = gains.row(piece.slots_of(row)[k]).data();
      for (Index j = 0; j < targets; ++j) {
        sum[j] += weight * gain[j];
        lowest[j] = std::min(lowest[j], gain[j]);
        highest[j] = std::max(highest[j], gain[j]);
      }
    }
    for (Index j = 0; j < targets; ++j) sum[j] = std::min(std::max(sum[j], lowest[j]), highest[j]);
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

void sum_channels(const SparseWeights& piece, MatrixView gains, bool convex, Matrix& values) {
  if (gains.columns() > 1) return sum_many_targets(piece, gains, convex, values);
  with_dimension<2, 5>(piece.width, [&]<int Width>() {
    sum_one_target<Width>(piece, gains.data(), convex, values.data());
  });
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
