#include "barynet/geometry/kd_tree.hpp"

#include <bit>
#include <cmath>
#include <numeric>

#include "barynet/core/error.hpp"
#include "barynet/geometry/box.hpp"
#include "bounds.hpp"

namespace barynet {
namespace {

/// Maps a point to its cell after several halvings of a box, numbered in the tree's order.
class CellGrid {
 public:
  CellGrid(const Box& box, int halvings) {
    std::vector<double> sides(box.dimension());
    for (Index j = 0; j < box.dimension(); ++j) sides[j] = box.upper[j] - box.lower[j];
    for (int bit = halvings - 1; bit >= 0; --bit) {
      const Index longest = std::max_element(sides.begin(), sides.end()) - sides.begin();
      auto axis = std::ranges::find(axes_, longest, &Axis::index);
      if (axis == axes_.end()) {
        axis = axes_.insert(axis, {longest, box.lower[longest], 1 / sides[longest], {0}});
      }
      sides[longest] /= 2;
      axis->cells_per_unit *= 2;
      auto& keys = axis->keys;
      keys.resize(2 * keys.size());
      for (Index cell = size_of(keys) - 1; cell >= 0; --cell) {
        keys[cell] = static_cast<std::uint16_t>(keys[cell / 2] | ((cell & 1) << bit));
      }
    }
    for (Axis& axis : axes_) axis.keys.push_back(axis.keys.back());  // For the upper end.
  }

  void assign(const double* points, Index count, Index dimension, std::uint16_t* keys) const {
    constexpr Index block = 1024;
    for (Index first = 0; first < count; first += block) {
      const Index last = std::min(count, first + block);
      std::fill(keys + first, keys + last, 0);
      for (const Axis& axis : axes_) {
        const double* x = points + axis.index;
        for (Index i = first; i < last; ++i) {
          keys[i] |=
              axis.keys[static_cast<int>((x[i * dimension] - axis.start) * axis.cells_per_unit)];
        }
      }
    }
  }

 private:
  struct Axis {
    Index index;
    double start;
    double cells_per_unit;
    std::vector<std::uint16_t> keys;
  };
  std::vector<Axis> axes_;
};

/// Builds several levels of the tree with each counting sort.
template <int D>
class TreeBuilder {
 public:
  TreeBuilder(MatrixView input, Index leaf_size, bool for_search)
      : dimension_(input.columns()), leaf_size_(leaf_size), for_search_(for_search) {
    const Index count = input.rows();
    if (count >= max_slots) throw bad_input("one rank has over 2^31 points: use more ranks");
    // The spare rows, untouched until used, let guests join without a copy.
    tree_.points = Matrix(for_search ? count + count / 4 : count, dimension_);
    tree_.rows.resize(count);
    tree_.nodes.reserve(4 * count / leaf_size + 1);
    if (for_search) tree_.corners.reserve(2 * dimension_ * tree_.nodes.capacity());
    if (count > 0) divide(input.data(), nullptr, 0, count);
    tree_.points.resize_rows(kept_);
    tree_.rows.resize(kept_);
  }

  KdTree take() { return std::move(tree_); }

 private:
  double* point(Index slot) { return tree_.points.data() + slot * dimension_; }

  void place(Index slot, const double* from, std::uint32_t row) {
    double* to = point(slot);
    for (Index j = 0; j < dimension_; ++j) to[j] = from[j];
    tree_.rows[slot] = row;
  }

  [[nodiscard]] int halvings_for(Index count) const {
    const int needed =
        std::max(1, static_cast<int>(std::bit_width<std::uint64_t>(2 * count / leaf_size_)));
    // More buckets make the counting sort miss the cache.
    constexpr int most_halvings = 10;
    const int sorts = (needed + most_halvings - 1) / most_halvings;
    return (needed + sorts - 1) / sorts;
  }

  /// Moves `count` points from `source` to the slots from `first`, as one subtree.
  void divide(const double* source, const std::uint32_t* rows, Index first, Index count) {
    Box box = Box::empty(dimension_);
    find_bounds(source, count, dimension_, box.lower.data(), box.upper.data());
    const int halvings = box.lower == box.upper ? 0 : halvings_for(count);
    keys_.resize(count);
    CellGrid(box, halvings).assign(source, count, dimension_, keys_.data());

    std::vector<std::uint32_t> starts((Index{1} << halvings) + 2, 0);
    for (const Index key : keys_) ++starts[key + 2];
    starts[0] = starts[1] = first;
    std::partial_sum(starts.begin() + 1, starts.end(), starts.begin() + 1);
    for (Index i = 0; i < count; ++i) {
      const Index slot = starts[keys_[i] + 1]++;
      // The processor cannot follow so many streams by itself.
      const Index later = std::min(slot + 16, first + count - 1);
      __builtin_prefetch(point(later), 1);
      __builtin_prefetch(&tree_.rows[later], 1);
      place(slot, source + i * dimension_, rows != nullptr ? rows[i] : i);
    }
    if (halvings == 0) return add_leaf(first, first + count);
    add_cells(starts.data(), Index{1} << halvings);
  }

  void add_cells(const std::uint32_t* starts, Index cells) {
    const Index first = starts[0];
    const Index last = starts[cells];
    if (last - first <= leaf_size_) return add_leaf(first, last);
    if (cells == 1) {
      spare_points_.assign(point(first), point(last));
      spare_rows_.assign(tree_.rows.begin() + first, tree_.rows.begin() + last);
      return divide(spare_points_.data(), spare_rows_.data(), first, last - first);
    }
    const Index half = cells / 2;
    if (starts[half] == first) return add_cells(starts + half, half);
    if (starts[half] == last) return add_cells(starts, half);

    const Index node = add_node();
    add_cells(starts, half);
    const Index right = size_of(tree_.nodes);
    add_cells(starts + half, half);
    tree_.nodes[node].last = kept_;
    tree_.nodes[node].right = right;
    if (!for_search_) return;
    for (Index j = 0; j < dimension_; ++j) {
      corners(node)[j] = std::min(tree_.lower(node + 1)[j], tree_.lower(right)[j]);
      corners(node)[dimension_ + j] = std::max(tree_.upper(node + 1)[j], tree_.upper(right)[j]);
    }
  }

  double* corners(Index node) { return tree_.corners.data() + 2 * node * dimension_; }

  Index add_node() {
    tree_.nodes.push_back({kept_, kept_, 0});
    if (for_search_) tree_.corners.resize(tree_.corners.size() + 2 * dimension_);
    return size_of(tree_.nodes) - 1;
  }

  void add_leaf(Index first, Index last) {
    const Index node = add_node();
    const Slot start = kept_;
    if (for_search_) {
      if constexpr (D == 1) sort_leaf(first, last);
      keep_distinct(first, last);
      find_bounds(point(start), kept_ - start, dimension_, corners(node),
                  corners(node) + dimension_);
    } else {
      kept_ = last;
    }
    tree_.nodes[node].last = kept_;
  }

  /// Ranks by counting, which has no branch to mispredict.
  void sort_leaf(Index first, Index last) {
    const Index count = last - first;
    if (count > largest_search_leaf) return;  // All equal.
    std::array<double, largest_search_leaf> x;
    std::array<std::uint32_t, largest_search_leaf> rows;
    std::array<std::uint8_t, largest_search_leaf> ties{};
    std::copy_n(point(first), count, x.begin());
    std::copy_n(tree_.rows.begin() + first, count, rows.begin());
    for (Index i = 0; i < count; ++i) {
      int rank = 0;
      for (Index k = 0; k < count; ++k) rank += x[k] < x[i] ? 1 : 0;
      place(first + rank + ties[rank]++, &x[i], rows[i]);
    }
  }

  /// Equal points share a leaf, so a small hash table finds them.
  void keep_distinct(Index first, Index last) {
    std::array<std::uint8_t, 512> table{};
    const Slot start = kept_;
    const Index known_repeats = size_of(tree_.repeats);
    for (Index i = first; i < last; ++i) {
      const double* x = point(i);
      std::uint64_t hash = 0;
      for (Index j = 0; j < dimension_; ++j) {
        hash =
            (std::rotl(hash, 23) ^ std::bit_cast<std::uint64_t>(x[j] + 0.0)) * 0x9e3779b97f4a7c15;
      }
      std::size_t entry = hash >> 55;
      while (table[entry] != 0 && !std::equal(x, x + dimension_, point(start + table[entry] - 1))) {
        entry = (entry + 1) % table.size();
      }
      if (table[entry] != 0) {
        tree_.repeats.push_back({start + table[entry] - 1, tree_.rows[i]});
        continue;
      }
      if (kept_ != i) place(kept_, x, tree_.rows[i]);
      table[entry] = ++kept_ - start;
    }
    std::stable_sort(tree_.repeats.begin() + known_repeats, tree_.repeats.end(),
                     [](const auto& a, const auto& b) { return a.slot < b.slot; });
  }

  Dimension<D> dimension_;
  Index leaf_size_;
  bool for_search_;
  KdTree tree_;
  Slot kept_ = 0;
  Buffer<std::uint16_t> keys_;
  Buffer<double> spare_points_;
  Buffer<std::uint32_t> spare_rows_;
};

KdTree build_tree(MatrixView points, Index leaf_size, bool for_search) {
  return with_dimension<1, 4>(points.columns(), [&]<int D>() {
    return TreeBuilder<D>(points, leaf_size, for_search).take();
  });
}

}  // namespace

std::span<const KdTree::Repeat> KdTree::repeats_of(Slot slot) const {
  return {std::ranges::lower_bound(repeats, slot, {}, &Repeat::slot),
          std::ranges::upper_bound(repeats, slot, {}, &Repeat::slot)};
}

KdTree build_search_tree(MatrixView points) {
  return build_tree(points, largest_search_leaf, true);
}

KdTree sort_spatially(MatrixView points, Index leaf_size) {
  return build_tree(points, leaf_size, false);
}

}  // namespace barynet
