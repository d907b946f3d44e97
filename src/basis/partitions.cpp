#include "barynet/basis/partitions.hpp"

#include <cmath>

namespace barynet {
namespace {

// Above three dimensions, the ball keeps the volume ratio that it has in three.
double cover_stretch(Index dimension) {
  return dimension <= 3 ? 1.5 : std::pow(1.5, 3 / static_cast<double>(dimension));
}

}  // namespace

Index patch_size(Index dimension) { return dimension == 1 ? 0 : 2 * dimension + 1; }

void add_patch_row(MatrixView points, const Sites& sites, Index site, Blend& blend) {
  const auto slots = sites.delaunay.slots_of(site);
  const auto weights = sites.delaunay.weights_of(site);
  blend.add_row(site);
  if (points.columns() == 1) {
    // The nearer end's patch holds the site's two nearest samples. In the farther end's patch, the
    // two nearest are the interval's own ends.
    const double nearer = std::ranges::max(weights);
    blend.add_term_at_site(nearer);
    if (nearer < 1) blend.add_delaunay_term(1 - nearer);
    return;
  }
  const bool alone = std::ranges::count(weights, 0) == size_of(weights) - 1;
  for (Index k = 0; k < size_of(slots); ++k) {
    if (weights[k] != 0) blend.add_term_at_sample(points, slots[k], alone ? 1 : weights[k]);
  }
}

Index usual_cover_size(Index dimension) {
  return dimension <= 2 ? 6 * dimension : 4 * (dimension + 1) + 4;
}

bool add_cover_row(MatrixView points, const Sites& sites, Index site, const Neighbours& near,
                   Index list, bool whole, Blend& blend) {
  const auto slots = near.of(list);
  const auto squares = near.distances_of(list);
  const Index d = points.columns();
  const auto counts = [&](Index k) { return !sites.excludes(site, points.row(slots[k])); };
  const Index first = counts(0) ? 0 : 1;
  if (squares[first] == 0) {
    blend.add_row(site);
    blend.add_term_at_sample(points, slots[first], 1);
    return true;
  }
  double radius = 0;
  for (Index k = first, seen = 0; k < near.width && seen <= d; ++k) {
    if (!counts(k)) continue;
    radius = squares[k];
    ++seen;
  }
  radius = cover_stretch(d) * std::sqrt(radius);
  if (!whole && squares.back() < radius * radius) return false;

  // In units of the nearest sample's distance, so that nothing overflows.
  const double least = std::sqrt(squares[first]);
  const auto weight = [&](Index k) {
    const double ratio = least / std::sqrt(squares[k]) - least / radius;
    return counts(k) ? ratio * ratio : 0;
  };
  Index end = first;
  double total = 0;
  for (; end < near.width && squares[end] < radius * radius; ++end) total += weight(end);
  blend.add_row(site);
  for (Index k = first; k < end; ++k) {
    if (counts(k)) blend.add_term_at_sample(points, slots[k], weight(k) / total);
  }
  return true;
}

}  // namespace barynet
