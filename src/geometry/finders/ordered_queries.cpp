#include <numeric>

#include "barynet/core/hash.hpp"
#include "barynet/geometry/mesh_source.hpp"
#include "barynet/geometry/space_source.hpp"
#include "index/run_sort.hpp"
#include "packets/packet_kernel.hpp"
#include "space/space_mesh.hpp"

namespace barynet {

namespace {

/// The squared steps from queries to the next.
struct Steps {
  double median = infinity;
  double relative = infinity;  ///< As `usual_step`
};

Steps sample_steps(const SampleIndex& index, MatrixView queries) {
  if (queries.rows() < 2) return {};
  // Enough to tell a grid or a track from scattered points.
  constexpr Index trials = 16;
  // Shorter bursts of neighbours, such as an element's quadrature points, are no path.
  constexpr Index shortest_path = 16;
  std::array<double, trials> steps;
  std::array<double, trials> relative;
  for (Index trial = 0; trial < trials; ++trial) {
    // Evenly spaced trials could all fall on the ends of a grid's lines.
    const auto i = static_cast<Index>(mix(trial + 1) % (queries.rows() - 1));
    const double spacing = index.nearest(queries.slice(i, 1), 4).squared_distances.back();
    const auto mean_step = [&](Index steps) {
      return squared_distance(queries.row(i).data(), queries.row(i + steps).data(),
                              queries.columns()) /
             static_cast<double>(steps * steps);
    };
    steps[trial] = mean_step(1);
    const double step =
        std::max(steps[trial], mean_step(std::min(shortest_path, queries.rows() - 1 - i)));
    relative[trial] = spacing > 0 ? step / spacing : infinity;
  }
  std::ranges::sort(steps);
  std::ranges::sort(relative);
  return {steps[trials / 2], relative[trials * 3 / 4]};
}

}  // namespace

double usual_step(const SampleIndex& index, MatrixView queries) {
  return sample_steps(index, queries).relative;
}

OrderedQueries::OrderedQueries(const SampleIndex& index, MatrixView queries,
                               const Surroundings* surroundings, bool on_sphere)
    : given_(queries) {
  if (surroundings != nullptr && surroundings->meshes)
    mesh_ = surroundings->meshes->for_batch(queries);
  swept_ = mesh_.get();
  if (surroundings != nullptr && surroundings->space)
    swept_ = surroundings->space->for_batch(queries.rows());
  const Index d = queries.columns();
  const Index count = queries.rows();
  if (count < most_lanes || index.held() == 0 || d < 2 || d > most_local_dimensions) return;
  // Sorting so few costs less than sampling their steps.
  constexpr Index few = 1024;
  // Queries this many samples apart have none in common.
  constexpr Index sparse = 256;
  if (count <= few && sparse * count < index.held()) return;
  const auto [median_step, step] = count > few ? sample_steps(index, queries) : Steps{};
  // A mesh is as quickly crossed along a path as along any sorted order.
  if ((swept_ != nullptr || on_sphere) && step < (d == 2 || on_sphere ? 4 : 1)) return;
  if (swept_ != nullptr) {
    // A leaf is left unsorted, so it should cover only a few triangles.
    constexpr Index smallest_leaf = 8;
    sorted_ = sort_spatially(queries, std::clamp((d == 2 ? 8 : 1) * count / (4 * index.held()),
                                                 smallest_leaf, largest_group));
    return;
  }
  // With 20, 14 or 8 steps to the spacing, a grid meets so few simplices that each can be found
  // on its own.
  const double fine_grid = d == 2 ? 400 : d == 3 ? 200 : 64;
  if (step * fine_grid < 1) return;
  if (d <= 3 && step < 1) {
    const bool fills_tiles = d == 3 && 16 * step < 1;  // Four steps to the spacing
    sorted_ = sort_in_runs(queries, median_step, fills_tiles ? 2 * largest_group : largest_group);
  } else {
    sorted_ = sort_spatially(queries, largest_group);
  }
}

void OrderedQueries::start_piece(Index first, Index count, Index width,
                                 SparseWeights& piece) const {
  piece.resize(count, given_.columns(), width);
  std::ranges::copy(points().slice(first, count).flat(), piece.points.data());
  if (is_sorted()) {
    std::ranges::copy(positions().subspan(first, count), piece.queries.begin());
  } else {
    std::iota(piece.queries.begin(), piece.queries.end(), first);
  }
  std::ranges::fill(piece.status, Status::inside);
}

Index OrderedQueries::group_end(Index query, Index size) const {
  assert(is_sorted() && query < sorted_.points.rows() && size > 0);
  const KdTree::Node* node = sorted_.nodes.data();
  while (node->last - node->first > size && !node->is_leaf()) {
    node = query < node[1].last ? node + 1 : &sorted_.nodes[node->right];
  }
  return std::min<Index>(query + size, node->last);
}

}  // namespace barynet
