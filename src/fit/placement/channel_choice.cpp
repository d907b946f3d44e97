#include "channel_choice.hpp"

#include "barynet/parallel/decomposition.hpp"
#include "barynet/parallel/scales.hpp"
#include "farthest_points.hpp"
#include "sample_outline.hpp"

namespace barynet {
namespace {

/// About `wanted` distinct points, however often each is repeated.
Matrix distinct_subsample(const Communicator& communicator, MatrixView points, Index wanted) {
  const Index total = communicator.sum(points.rows());
  const MatrixView no_values(nullptr, points.rows(), 0);
  for (Index drawn = wanted;; drawn *= 2) {
    Matrix subsample = shared_subsample(communicator, points, no_values, drawn).points;
    if (2 * subsample.rows() >= wanted || drawn >= total) return subsample;
  }
}

}  // namespace

Matrix choose_channels(const Communicator& communicator, MatrixView points,
                       std::span<const double> multipliers, Index count) {
  const Index d = points.columns();
  const Box box = global_box(communicator, points);
  const InputMap map(box, multipliers);
  const SampleGrid grid(communicator, points, box, multipliers, count);

  // The subsample follows the density; the grid's delegates reach where samples are rare.
  Matrix pool = distinct_subsample(communicator, points, 3 * count + 1024);
  pool.append(grid.delegates().flat());

  Matrix chosen(0, d);
  if (d <= most_outlined_inputs) {
    const Outline outline = find_outline(communicator, points, grid, box, multipliers, count + 256);
    const Index budget = std::max(count / 2, std::min(count, Index{1} << d));
    add_farthest_points(map, outline.hull, budget, chosen);
    add_farthest_points(map, outline.rim, budget, chosen);
    pool.append(outline.hull.flat());
  }
  add_farthest_points(map, pool, count, chosen);

  // Neighbours get nearby numbers, which keeps the matrices' products in cache.
  return select_rows(chosen, sort_spatially(map.apply(chosen).points, 8).rows);
}

}  // namespace barynet
