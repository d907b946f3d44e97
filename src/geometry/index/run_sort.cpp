#include "run_sort.hpp"

#include <cstring>
#include <numeric>

#include "barynet/core/threads.hpp"
#include "barynet/geometry/box.hpp"

namespace barynet {
namespace {

/// Longer runs sort faster, but stretch the groups that are made of them.
template <int D>
constexpr Index longest_run = D == 2 ? 8 : 4;

/// No run crosses a multiple of this, so that threads can start there and find the same runs.
constexpr Index block = 4096;

/// A run ends early at a jump, such as to a grid's next line or to a stray point.
template <int D>
Index length_of_run(const double* x, Index available, double reach) {
  const Index most = std::min(longest_run<D>, available);
  Index length = 1;
  while (length < most && squared_distance(x, x + length * D, D) <= reach) ++length;
  return length;
}

/// Writes each run's first row to `starts`, then the end, and its first point to `heads`.
/// Returns their number.
template <int D>
Index find_runs(MatrixView points, double reach, std::uint32_t* starts, double* heads) {
  const Index count = points.rows();
  const Ranges blocks((count + block - 1) / block, streaming_grain / block);
  std::vector<Index> ends(blocks.size());
  blocks.for_each([&](Index range, Index first, Index last) {
    Index run = first * block;
    for (Index row = run; row < std::min(count, last * block);) {
      for (const Index end = std::min(count, row + block); row < end; ++run) {
        const double* x = points.data() + row * D;
        starts[run] = row;
        std::copy_n(x, D, heads + run * D);
        row += length_of_run<D>(x, end - row, reach);
      }
    }
    ends[range] = run;
  });
  Index runs = ends[0];
  for (Index range = 1; range < blocks.size(); ++range) {
    const Index first = blocks.first(range) * block;
    const Index found = ends[range] - first;
    std::memmove(starts + runs, starts + first, found * sizeof(*starts));
    std::memmove(heads + runs * D, heads + first * D, found * D * sizeof(*heads));
    runs += found;
  }
  starts[runs] = count;
  return runs;
}

template <int D>
KdTree sort_runs(MatrixView points, double squared_step, Index leaf_size) {
  constexpr Index longest = longest_run<D>;
  const Index count = points.rows();
  Buffer<std::uint32_t> starts(count + 1);
  Matrix heads(count, D);
  // A run may stray from its first point by twice its usual length.
  const double reach = 4 * longest * longest * squared_step;
  const Index runs = find_runs<D>(points, reach, starts.data(), heads.data());
  KdTree by_run = sort_spatially(heads.view().slice(0, runs), leaf_size / longest);

  const Ranges ranges(runs, streaming_grain / longest);
  const auto length_of = [&](Index i) {
    return starts[by_run.rows[i] + 1] - starts[by_run.rows[i]];
  };
  std::vector<Slot> first_slots(ranges.size(), 0);
  parallel_for(ranges.size() - 1, [&](Index range, int) {
    Slot length = 0;
    for (Index i = ranges.first(range), last = ranges.last(range); i < last; ++i)
      length += length_of(i);
    first_slots[range + 1] = length;
  });
  std::partial_sum(first_slots.begin(), first_slots.end(), first_slots.begin());

  KdTree sorted{std::move(heads), Buffer<std::uint32_t>(count), {}, std::move(by_run.nodes), {}};
  Buffer<Slot> slots(runs + 1);
  ranges.for_each([&](Index range, Index first_run, Index last_run) {
    Slot slot = first_slots[range];
    for (Index i = first_run; i < last_run; ++i) {
      const std::uint32_t first = starts[by_run.rows[i]];
      const Index length = length_of(i);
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
  });
  slots[runs] = count;
  for (KdTree::Node& node : sorted.nodes) node = {slots[node.first], slots[node.last], node.right};
  return sorted;
}

}  // namespace

KdTree sort_in_runs(MatrixView points, double squared_step, Index leaf_size) {
  assert(points.columns() == 2 || points.columns() == 3);
  return (points.columns() == 2 ? sort_runs<2> : sort_runs<3>)(points, squared_step, leaf_size);
}

}  // namespace barynet
