#include "barynet/study/grid.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "barynet/core/error.hpp"

namespace barynet {

Grid::Grid(std::vector<Index> counts, Bounds bounds)
    : counts_(std::move(counts)), bounds_(std::move(bounds)), size_(size_for(counts_)) {
  assert(size_of(counts_) == bounds_.dimension());
}

Index Grid::size_for(std::span<const Index> counts) {
  Index size = 1;
  for (const Index count : counts) {
    if (__builtin_mul_overflow(size, count, &size) || size > max_points) {
      throw bad_input(fmt::format("that many points pass the limit of {}", max_points));
    }
  }
  return size;
}

std::vector<Index> Grid::counts_for_spacing(const Bounds& bounds, double spacing) {
  std::vector<Index> counts;
  for (Index j = 0; j < bounds.dimension(); ++j) {
    const double steps = (bounds.upper[j] - bounds.lower[j]) / spacing;
    counts.push_back(steps == 0 ? 1 : 1 + std::llround(std::clamp<double>(steps, 1, max_points)));
  }
  return counts;
}

Matrix Grid::points(Index first, Index count, Index stride) const {
  const Index d = size_of(counts_);
  Matrix points(count, d);
  const Index last_axis = d - 1;
  std::vector<double> steps(d);
  for (Index j = 0; j < d; ++j) {
    const auto intervals = static_cast<double>(std::max<Index>(counts_[j] - 1, 1));
    steps[j] = (bounds_.upper[j] - bounds_.lower[j]) / intervals;
  }
  const auto coordinate = [&](Index j, Index k) {
    const bool end = k > 0 && k == counts_[j] - 1;
    return end ? bounds_.upper[j] : bounds_.lower[j] + static_cast<double>(k) * steps[j];
  };
  // Along a line of the grid only the last coordinate changes.
  std::vector<double> line(d);
  for (Index i = 0; i < count;) {
    Index rest = first + i * stride;
    Index k = rest % counts_[last_axis];
    for (Index j = last_axis; j >= 0; rest /= counts_[j--])
      line[j] = coordinate(j, rest % counts_[j]);
    for (; i < count && k < counts_[last_axis]; ++i, k += stride) {
      for (Index j = 0; j < d; ++j) points(i, j) = j == last_axis ? coordinate(j, k) : line[j];
    }
  }
  return points;
}

}  // namespace barynet
