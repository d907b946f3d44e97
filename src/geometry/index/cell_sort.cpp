#include "cell_sort.hpp"

#include <bit>

#include "barynet/core/threads.hpp"
#include "barynet/geometry/box.hpp"
#include "barynet/geometry/dimension.hpp"
#include "barynet/geometry/streams.hpp"

namespace barynet {
namespace {

/// The cells that several halvings of a box give.
struct CellGrid {
  CellGrid(const Box& box, int halvings) {
    std::vector<double> sides(box.dimension());
    for (Index j = 0; j < box.dimension(); ++j) sides[j] = box.upper[j] - box.lower[j];
    std::vector<Index> halved;
    while (size_of(halved) < halvings) {
      const Index longest = std::ranges::max_element(sides) - sides.begin();
      auto axis = std::ranges::find(axes, longest, &CellAxis::column);
      if (axis == axes.end())
        axis = axes.insert(axis, {longest, box.lower[longest], 1 / sides[longest], 1});
      sides[longest] /= 2;
      axis->cells_per_unit *= 2;
      axis->cells *= 2;
      halved.push_back(axis - axes.begin());
    }
    // Each halving sets one bit of a cell's number, and the last is the first to alternate.
    std::vector<int> bits(axes.size(), 1);
    for (Index k = size_of(axes) - 1; k > 0; --k) bits[k - 1] = bits[k] * axes[k].cells;
    in_tree_order.resize(Index{1} << halvings);
    for (Index known = 1; !halved.empty(); known *= 2, halved.pop_back()) {
      int& bit = bits[halved.back()];
      for (Index k = 0; k < known; ++k) in_tree_order[known + k] = in_tree_order[k] | bit;
      bit *= 2;
    }
  }

  std::vector<CellAxis> axes;
  std::vector<int> in_tree_order;
};

/// Shares the levels that are still needed evenly among the fewest sorts.
int halvings_for(Index count, Index leaf_size) {
  const int needed =
      std::max(1, static_cast<int>(std::bit_width<std::uint64_t>(2 * count / leaf_size)));
  // More buckets make the counting sort miss the cache.
  constexpr int most_halvings = 10;
  const int sorts = (needed + most_halvings - 1) / most_halvings;
  return (needed + sorts - 1) / sorts;
}

/// Threads that first wrote to one huge page together would each clear it.
template <class T>
void touch_pages(T* memory, Index count) {
  constexpr Index page = 4096 / sizeof(T);
  for (Index i = 0; i < count; i += page) memory[i] = 0;
}

template <int D>
std::vector<Slot> sort_with(MatrixView points, const std::uint32_t* rows, Index leaf_size,
                            KdTree& tree, Slot first_slot) {
  const Dimension<D> d(points.columns());
  const Index count = points.rows();
  double* sorted = tree.points.data();
  std::uint32_t* sorted_rows = tree.rows.data();
  const Box box = Box::around(points);
  const int halvings = box.lower == box.upper ? 0 : halvings_for(count, leaf_size);
  const Index cells = Index{1} << halvings;
  const CellGrid grid(box, halvings);

  const Ranges ranges(count, streaming_grain);
  Buffer<std::uint16_t> all_keys(count);
  std::uint16_t* keys = all_keys.data();
  std::vector<Slot> cursors(ranges.size() * cells, 0);  // Each range's count, then its next slot
  ranges.for_each([&](Index range, Index first, Index last) {
    stream_cells(points.slice(first, last - first), grid.axes, keys + first);
    Slot* counts = &cursors[range * cells];
    for (Index i = first; i < last; ++i) ++counts[keys[i]];
    if (ranges.size() == 1) return;
    touch_pages(sorted + (first_slot + first) * d, (last - first) * d);
    touch_pages(sorted_rows + first_slot + first, last - first);
  });

  std::vector<Slot> starts(cells + 1);
  Slot end = first_slot;
  for (Index cell = 0; cell < cells; ++cell) {
    starts[cell] = end;
    for (Index range = 0; range < ranges.size(); ++range)
      end += std::exchange(cursors[range * cells + grid.in_tree_order[cell]], end);
  }
  starts[cells] = end;

  ranges.for_each([&, end](Index range, Index first, Index last) {
    Slot* next = &cursors[range * cells];
    const Index last_slot = end - 1;
    for (Index i = first; i < last; ++i) {
      const Index slot = next[keys[i]]++;
      // The processor cannot follow so many streams by itself. This is a line of rows ahead.
      const Index later = std::min(slot + 16, last_slot);
      __builtin_prefetch(sorted + later * d, 1);
      __builtin_prefetch(sorted_rows + later, 1);
      for (Index j = 0; j < d; ++j) sorted[slot * d + j] = points.data()[i * d + j];
      sorted_rows[slot] = rows != nullptr ? rows[i] : i;
    }
  });
  return starts;
}

}  // namespace

std::vector<Slot> sort_into_cells(MatrixView points, const std::uint32_t* rows, Index leaf_size,
                                  KdTree& tree, Slot first) {
  assert(points.rows() > 0 && first + points.rows() <= size_of(tree.rows));
  return with_dimension<1, 4>(points.columns(), [&]<int D>() {
    return sort_with<D>(points, rows, leaf_size, tree, first);
  });
}

}  // namespace barynet
