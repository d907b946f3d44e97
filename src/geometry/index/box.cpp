#include "barynet/geometry/box.hpp"

#include <cmath>

#include "barynet/core/threads.hpp"
#include "barynet/geometry/streams.hpp"

namespace barynet {

Box Box::around(MatrixView points) {
  const Index d = points.columns();
  const Ranges ranges(points.rows(), streaming_grain);
  std::vector<Box> boxes(ranges.size());
  ranges.for_each([&](Index range, Index first, Index last) {
    Box& box = boxes[range] = empty(d);
    stream_bounds(points.slice(first, last - first), box.lower.data(), box.upper.data());
  });
  for (const Box& box : boxes) boxes[0].include(box);
  return std::move(boxes[0]);
}

Box Box::widened(double margin) const {
  Box box = *this;
  for (double& x : box.lower) x -= margin;
  for (double& x : box.upper) x += margin;
  return box;
}

Box Box::intersection(const Box& other) const {
  Box box = *this;
  for (Index j = 0; j < dimension(); ++j) {
    box.lower[j] = std::max(lower[j], other.lower[j]);
    box.upper[j] = std::min(upper[j], other.upper[j]);
  }
  return box;
}

bool Box::meets(const Box& other) const {
  const Box common = intersection(other);
  return std::ranges::equal(common.lower, common.upper, std::less_equal());
}

Box Box::largest_part_outside(const Box& other) const {
  if (!meets(other)) return *this;
  Box best = empty(dimension());
  double best_share = 0;
  for (Index j = 0; j < dimension(); ++j) {
    const double below = other.lower[j] - lower[j];
    const double above = upper[j] - other.upper[j];
    if (std::max(below, above) <= best_share * (upper[j] - lower[j])) continue;
    best_share = std::max(below, above) / (upper[j] - lower[j]);
    best = *this;
    if (below > above) {
      best.upper[j] = std::nextafter(other.lower[j], -infinity);
    } else {
      best.lower[j] = std::nextafter(other.upper[j], infinity);
    }
  }
  return best;
}

const Box& Region::box_around(const double* point) const {
  return *std::ranges::max_element(boxes, {}, [&](const Box& box) {
    double depth = infinity;
    for (Index j = 0; j < box.dimension(); ++j)
      depth = std::min({depth, point[j] - box.lower[j], box.upper[j] - point[j]});
    return depth;
  });
}

}  // namespace barynet
