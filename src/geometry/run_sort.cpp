#include "run_sort.hpp"

#include <array>
#include <cstring>

#include "barynet/core/hash.hpp"
#include "barynet/geometry/box.hpp"

namespace barynet {
namespace {

template <int D>
constexpr Index longest_run = D == 2 ? 8 : 4;

/// How far a run may stray from its first point: twice its usual length, squared.
template <int D>
double squared_reach(MatrixView points) {
  constexpr Index trials = 17;
  std::array<double, trials> steps{};
  for (Index trial = 0; trial < trials && points.rows() > 1; ++trial) {
    const double* x = points.row(static_cast<Index>(mix(trial) % (points.rows() - 1))).data();
    steps[trial] = squared_distance(x, x + D, D);
  }
  std::ranges::sort(steps);
  return 4 * longest_run<D> * longest_run<D> * steps[trials / 2];
}

/// A run ends early at a jump, such as to a grid's next line or to a stray point.
template <int D>
Index run_length(const double* x, Index available, double reach) {
  const Index most = std::min(longest_run<D>, available);
  Index length = 1;
  while (length < most && squared_distance(x, x + length * D, D) <= reach) ++length;
  return length;
}

template <int D>
KdTree sort_runs(MatrixView points, Index leaf_size) {
  constexpr Index longest = longest_run<D>;
  const Index count = points.rows();
  Buffer<std::uint32_t> starts(count + 1);
  Matrix heads(count, D);
  const double reach = squared_reach<D>(points);
  Index runs = 0;
  for (Index row = 0; row < count; ++runs) {
    const double* x = points.data() + row * D;
    starts[runs] = row;
    std::copy_n(x, D, heads.data() + runs * D);
    row += run_length<D>(x, count - row, reach);
  }
  starts[runs] = count;
  KdTree by_run = sort_spatially(heads.view().slice(0, runs), leaf_size / longest);

  KdTree sorted{std::move(heads), Buffer<std::uint32_t>(count), {}, std::move(by_run.nodes), {}};
  Buffer<Slot> slots(runs + 1);
  Slot slot = 0;
  for (Index i = 0; i < runs; ++i) {
    const std::uint32_t first = starts[by_run.rows[i]];
    const Index length = starts[by_run.rows[i] + 1] - first;
    const auto move = [&](Index rows) {
      std::memcpy(sorted.points.data() + Index{slot} * D, points.data() + Index{first} * D,
                  rows * D * sizeof(double));
      std::uint32_t* to = &sorted.rows[slot];
      for (Index k = 0; k < rows; ++k) to[k] = first + k;
    };
    // The usual length is a constant, for which the copy needs no call.
    length == longest ? move(longest) : move(length);
    slots[i] = slot;
    slot += length;
  }
  slots[runs] = slot;
  for (KdTree::Node& node : sorted.nodes) node = {slots[node.first], slots[node.last], node.right};
  return sorted;
}

}  // namespace

KdTree sort_in_runs(MatrixView points, Index leaf_size) {
  return points.columns() == 2 ? sort_runs<2>(points, leaf_size) : sort_runs<3>(points, leaf_size);
}

}  // namespace barynet
