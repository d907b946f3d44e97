#include "neighbour_choice.hpp"

#include <cmath>

#include "barynet/geometry/box.hpp"
#include "kriging/kernels/local_kriging.hpp"

namespace barynet {
namespace {

/// In up to three dimensions, 64 neighbours gained under 1% on real surveys, for half as much time
/// again.
constexpr Index spatial_neighbours = 48;
/// In more, the count doubles from the first of these to the last, at a millisecond a query.
constexpr Index fewest_tried = 64;
constexpr Index most_tried = 512;
/// A doubling must lower the error by this share, and the error be above that of the values' range.
constexpr double least_gain = 0.05;
constexpr double least_error = 1e-4;
constexpr Index left_out_rows = 320;

/// The most points whose shared system serves a query, with its variance, about as fast as this
/// many neighbours do. Beyond 4,096, factorising it for each round of trials takes too long.
Index most_shared_instead(Index neighbours) {
  return std::min<Index>(4096, std::llround(1.5 * std::pow(neighbours, 1.5)));
}

/// The RMS error at left-out points, in each target's range.
double left_out_error(const Covariance& covariance, const SampleIndex& index, MatrixView places,
                      MatrixView values, Index width) {
  const Neighbours near = index.nearest(places, width + 2);
  assert(near.width == width + 2);
  std::vector<Slot> slots;
  std::vector<Slot> edges;
  for (Index i = 0; i < places.rows(); ++i) {
    slots.insert(slots.end(), near.of(i).begin() + 1, near.of(i).end() - 1);
    edges.push_back(near.of(i).back());
  }
  KrigingWeights kriged;
  krige_locally({covariance.family,
                 index.points(),
                 Metric::uniform(index.dimension()),
                 covariance.nugget / covariance.sill,
                 {}},
                {places, width, slots, edges}, false, kriged);
  const Box range = Box::around(values);
  double squares = 0;
  for (Index t = 0; t < values.columns(); ++t) {
    for (Index i = 0; i < places.rows() && range.upper[t] > range.lower[t]; ++i) {
      double error = 0;
      for (Index k = 0; k < width; ++k) {
        const Index row = index.tree().rows[slots[i * width + k]];
        error += kriged.weights(i, k) * (values(row, t) - values(i, t));
      }
      squares += std::pow(error / (range.upper[t] - range.lower[t]), 2);
    }
  }
  return std::sqrt(squares / static_cast<double>(places.rows() * values.columns()));
}

}  // namespace

Index choose_neighbours(const Covariance& covariance, MatrixView points, MatrixView values,
                        Index total) {
  const Index d = points.columns();
  // From three inputs on, a design of few runs needs all that it has.
  if (total <= most_shared_instead(d <= 2 ? spatial_neighbours : 2 * fewest_tried)) return total;
  if (d <= 3) return spatial_neighbours;
  const Matrix places = metric_of(covariance, d).apply(points);
  const SampleIndex index(places);
  Index count = fewest_tried;
  if (index.held() < most_tried + 2) return count;
  const auto error_with = [&](Index width) {
    return left_out_error(covariance, index, places.view().slice(0, left_out_rows), values, width);
  };
  for (double error = error_with(count); count < most_tried && error > least_error; count *= 2) {
    const double next = error_with(2 * count);
    if (next > (1 - least_gain) * error) break;
    error = next;
  }
  return total <= most_shared_instead(count) ? total : count;
}

}  // namespace barynet
