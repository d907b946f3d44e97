#include "barynet/parallel/span.hpp"

#include <cmath>

#include "barynet/geometry/sample_index.hpp"
#include "barynet/parallel/scales.hpp"

namespace barynet {
namespace {

// Above this, samples are priced without a tree, and finding the span would cost more than it
// saves.
constexpr Index most_dimensions = 16;

double inner(std::span<const double> a, std::span<const double> b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

void remove_component(std::span<const double> axis, std::span<double> vector) {
  const double along = inner(axis, vector);
  for (Index j = 0; j < size_of(axis); ++j) vector[j] -= along * axis[j];
}

/// Of all ranks' points, the one with the longest residual or, without `by_length`, any.
/// Coordinates break ties. Returns that squared length, the point and its residual. Collective.
std::vector<double> farthest(const Communicator& communicator, MatrixView points,
                             MatrixView residuals, bool by_length) {
  const Index d = points.columns();
  std::vector<double> best(2 * d + 1, -1);
  for (Index i = 0; i < points.rows(); ++i) {
    const double squared = by_length ? inner(residuals.row(i), residuals.row(i)) : 0;
    if (squared < best[0] ||
        (squared == best[0] &&
         std::ranges::lexicographical_compare(points.row(i), std::span(best).subspan(1, d)))) {
      continue;
    }
    best[0] = squared;
    std::ranges::copy(residuals.row(i), std::ranges::copy(points.row(i), best.begin() + 1).out);
  }
  const Matrix offers(communicator.all_gather<double>(best).items, 2 * d + 1);
  for (Index rank = 0; rank < offers.rows(); ++rank) {
    if (std::ranges::lexicographical_compare(best, offers.row(rank)))
      std::ranges::copy(offers.row(rank), best.begin());
  }
  return best;
}

/// About the distance between neighbours where the points are densest, on a flat of this dimension.
double closest_spacing(const Communicator& communicator, MatrixView points, Index dimension) {
  const SampleIndex index(
      shared_subsample(communicator, points, {nullptr, points.rows(), 0}, 2048).points);
  const auto total = static_cast<double>(communicator.sum(points.rows()));
  if (index.held() < 2) return 0;
  const Neighbours near = index.nearest(index.points(), 2);
  std::vector<double> squared;
  for (Index i = 0; i < index.held(); ++i) squared.push_back(near.distances_of(i)[1]);
  std::ranges::sort(squared);
  const double thinning = std::min(1.0, 2048 / total);
  return std::sqrt(squared[squared.size() / 4]) *
         std::pow(thinning, 1 / static_cast<double>(dimension));
}

}  // namespace

Matrix Span::few_of(MatrixView points) {
  std::vector<Index> few;
  for (Index i = 0; i < points.rows(); i += 1 + points.rows() / 251) few.push_back(i);
  return select_rows(points, few);
}

Span Span::of(const Communicator& communicator, MatrixView points, double tolerance) {
  const Index d = points.columns();
  Span span{Matrix(0, d), Matrix(0, d)};
  Matrix residuals(points);
  const std::vector<double> origin = farthest(communicator, points, residuals, false);
  span.corners.append(std::span(origin).subspan(1, d));
  for (Index i = 0; i < points.rows(); ++i) {
    for (Index j = 0; j < d; ++j) residuals(i, j) -= origin[1 + j];
  }
  while (span.axes.rows() < d) {
    std::vector<double> best = farthest(communicator, points, residuals, true);
    span.thickness = std::sqrt(std::max(0.0, best[0]));
    if (span.thickness <= tolerance) break;
    span.corners.append(std::span(best).subspan(1, d));
    const auto axis = std::span(best).subspan(1 + d);
    for (Index k = 0; k < span.axes.rows(); ++k) remove_component(span.axes.row(k), axis);
    const double length = std::sqrt(inner(axis, axis));
    for (double& x : axis) x /= length;
    span.axes.append(axis);
    for (Index i = 0; i < residuals.rows(); ++i) remove_component(axis, residuals.row(i));
  }
  return span;
}

bool confine_to_span(const Communicator& communicator, MatrixView mapped, const Box& extent,
                     InputMap& map) {
  const Index d = mapped.columns();
  if (d < 2 || d > most_dimensions) return false;
  const auto rounding = map.rounding();
  const double tolerance =
      4 * std::sqrt(std::inner_product(rounding.begin(), rounding.end(), rounding.begin(), 0.0)) +
      0x1p-50 * static_cast<double>(d);

  const double loose = std::max(tolerance, Span::flatness);
  if (Span::of(communicator, Span::few_of(mapped), Span::margin_of_few * loose).axes.rows() == d)
    return false;

  double narrowest = infinity;
  for (Index j = 0; j < d; ++j) narrowest = std::min(narrowest, extent.upper[j] - extent.lower[j]);
  // An input that is merely narrow is no rounding, and neither is the inside of a tight cluster.
  for (const double allowed : {std::max(tolerance, std::min(loose, narrowest / 1000)), tolerance}) {
    const Span flat = Span::of(communicator, mapped, allowed);
    const Index spanned = flat.axes.rows();
    if (spanned == d || spanned == 0) return false;
    if (100 * flat.thickness > closest_spacing(communicator, mapped, spanned)) continue;
    map.confine(flat.corners.row(0), flat.axes, 2 * std::max(tolerance, flat.thickness));
    return true;
  }
  return false;
}

}  // namespace barynet
