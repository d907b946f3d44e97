#include "span.hpp"

#include <cmath>

#include "barynet/geometry/sample_index.hpp"
#include "barynet/parallel/scales.hpp"

namespace barynet {
namespace {

// Above this, samples are priced without a tree, and finding the span would cost more than it
// saves.
constexpr Index most_dimensions = 16;

/// A flat that grows by the point farthest from it, which no order of the points can change.
class GrowingFlat {
 public:
  explicit GrowingFlat(Index dimension) : axes_(0, dimension), residual_(dimension) {}

  [[nodiscard]] std::span<const double> origin() const { return origin_; }
  [[nodiscard]] const Matrix& axes() const { return axes_; }

  double thickness = 0;  ///< The farthest that any point lies from the finished flat

  /// Its squared distance, then its coordinates.
  std::vector<double> farthest(MatrixView points) {
    double most = -1;
    std::span<const double> best = residual_;
    for (Index i = 0; i < points.rows(); ++i) {
      const auto point = points.row(i);
      const double squared = origin_.empty() ? 0 : measure(point);
      if (squared > most ||
          (squared == most && std::ranges::lexicographical_compare(best, point))) {
        most = squared;
        best = point;
      }
    }
    std::vector<double> record{most};
    record.insert(record.end(), best.begin(), best.end());
    return record;
  }

  void add(std::span<const double> point) {
    if (origin_.empty()) return origin_.assign(point.begin(), point.end());
    measure(point);
    const double length = std::sqrt(remove_span());
    for (double& x : residual_) x /= length;
    axes_.append(residual_);
  }

 private:
  double measure(std::span<const double> point) {
    for (Index j = 0; j < size_of(point); ++j) residual_[j] = point[j] - origin_[j];
    return remove_span();
  }

  double remove_span() {
    for (Index k = 0; k < axes_.rows(); ++k) {
      const auto axis = axes_.row(k);
      const double along = std::inner_product(axis.begin(), axis.end(), residual_.begin(), 0.0);
      for (Index j = 0; j < size_of(axis); ++j) residual_[j] -= along * axis[j];
    }
    return std::inner_product(residual_.begin(), residual_.end(), residual_.begin(), 0.0);
  }

  std::vector<double> origin_;
  Matrix axes_;
  std::vector<double> residual_;
};

GrowingFlat span_of(const Communicator& communicator, MatrixView points, double tolerance) {
  const Index d = points.columns();
  GrowingFlat flat(d);
  while (flat.axes().rows() < d) {
    const Matrix offers(communicator.all_gather<double>(flat.farthest(points)).items, d + 1);
    auto best = offers.row(0);
    for (Index r = 1; r < offers.rows(); ++r) {
      if (std::ranges::lexicographical_compare(best, offers.row(r))) best = offers.row(r);
    }
    flat.thickness = std::sqrt(best[0]);
    if (!flat.origin().empty() && best[0] <= tolerance * tolerance) break;
    flat.add(best.subspan(1));
  }
  return flat;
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

bool confine_to_span(const Communicator& communicator, MatrixView mapped, const Box& extent,
                     InputMap& map) {
  const Index d = mapped.columns();
  if (d < 2 || d > most_dimensions) return false;
  const auto rounding = map.rounding();
  const double tolerance =
      4 * std::sqrt(std::inner_product(rounding.begin(), rounding.end(), rounding.begin(), 0.0)) +
      0x1p-50 * static_cast<double>(d);

  // Files hold a few decimals, so a transect or a plane is seldom flat to the last bit. Left as it
  // is, its simplices would be long slivers, chosen by that rounding.
  const double loose = std::max(tolerance, 3e-5);

  // A few samples usually show that there is no flat.
  std::vector<Index> few;
  for (Index i = 0; i < mapped.rows(); i += 1 + mapped.rows() / 251) few.push_back(i);
  if (span_of(communicator, select_rows(mapped, few), 64 * loose).axes().rows() == d) return false;

  double narrowest = infinity;
  for (Index j = 0; j < d; ++j) narrowest = std::min(narrowest, extent.upper[j] - extent.lower[j]);
  // An input that is merely narrow is no rounding, and neither is the inside of a tight cluster.
  for (const double allowed : {std::max(tolerance, std::min(loose, narrowest / 1000)), tolerance}) {
    const GrowingFlat flat = span_of(communicator, mapped, allowed);
    const Index spanned = flat.axes().rows();
    if (spanned == d || spanned == 0) return false;
    if (100 * flat.thickness > closest_spacing(communicator, mapped, spanned)) continue;
    map.confine(flat.origin(), flat.axes(), 2 * std::max(tolerance, flat.thickness));
    return true;
  }
  return false;
}

}  // namespace barynet
