#include "barynet/geometry/kd_tree.hpp"

#include <bit>

#include "barynet/core/error.hpp"
#include "barynet/core/threads.hpp"
#include "bounds.hpp"
#include "cell_sort.hpp"

namespace barynet {
namespace {

/// Some consecutive cells of one sort: where each starts, and then the end.
using Cells = std::span<const Slot>;

/// Appends a node, with room for its corners if `corner_width` is not 0.
Index add_node(KdTree& tree, Slot first, Index corner_width) {
  tree.nodes.push_back({first, first, 0});
  tree.corners.resize(tree.corners.size() + corner_width);
  return size_of(tree.nodes) - 1;
}

template <int D>
void enclose_children(KdTree& tree, Index node, Dimension<D> d) {
  double* own = tree.corners.data() + 2 * d * node;
  const double* left = own + 2 * d;
  const double* right = tree.corners.data() + 2 * d * tree.nodes[node].right;
  for (Index j = 0; j < d; ++j) {
    own[j] = std::min(left[j], right[j]);
    own[d + j] = std::max(left[d + j], right[d + j]);
  }
}

/// Sorts the points of `tree` in place, and appends the nodes, corners and repeats of subtrees to
/// `out`. On one thread these are the same tree.
template <int D>
class alignas(cache_line) TreeBuilder {
 public:
  TreeBuilder(KdTree& tree, KdTree& out, Index leaf_size, bool for_search)
      : dimension_(tree.points.columns()),
        leaf_size_(leaf_size),
        for_search_(for_search),
        tree_(tree),
        out_(out) {}

  /// Builds only the top of the tree. A subtree of at most `size` points becomes a leaf, and its
  /// cells join `postponed`.
  void postpone(Index size, std::vector<std::vector<Slot>>& postponed) {
    postponed_size_ = size;
    postponed_ = &postponed;
  }

  /// The subtree's distinct points end up in its first slots.
  void build(Cells cells) {
    kept_ = cells.front();
    add_cells(cells);
  }

 private:
  double* point(Index slot) { return tree_.points.data() + slot * dimension_; }

  void place(Index slot, const double* from, std::uint32_t row) {
    double* to = point(slot);
    for (Index j = 0; j < dimension_; ++j) to[j] = from[j];
    tree_.rows[slot] = row;
  }

  void add_cells(Cells cells) {
    const Slot first = cells.front();
    const Slot last = cells.back();
    if (last - first <= postponed_size_) return add_postponed(cells);
    if (last - first <= leaf_size_) return add_leaf(first, last);
    if (cells.size() == 2) return divide_cell(first, last);
    const Cells left = cells.first(cells.size() / 2 + 1);
    const Cells right = cells.subspan(cells.size() / 2);
    if (left.back() == first) return add_cells(right);
    if (left.back() == last) return add_cells(left);

    const Index node = add_node(out_, kept_, for_search_ ? 2 * dimension_ : 0);
    add_cells(left);
    out_.nodes[node].right = size_of(out_.nodes);
    add_cells(right);
    out_.nodes[node].last = kept_;
    if (for_search_) enclose_children(out_, node, dimension_);
  }

  void divide_cell(Slot first, Slot last) {
    spare_points_.clear();
    spare_points_.resize(Index{last - first} * dimension_);
    spare_rows_.clear();
    spare_rows_.resize(last - first);
    parallel_ranges(last - first, streaming_grain, [&](Index from, Index to) {
      std::copy(point(first + from), point(first + to), &spare_points_[from * dimension_]);
      std::copy_n(&tree_.rows[first + from], to - from, &spare_rows_[from]);
    });
    const std::vector<Slot> cells =
        sort_into_cells({spare_points_, dimension_}, spare_rows_.data(), leaf_size_, tree_, first);
    if (cells.size() > 2) return add_cells(cells);
    postponed_ != nullptr ? add_postponed(cells) : add_leaf(first, last);  // All are equal.
  }

  void add_postponed(Cells cells) {
    add_node(out_, cells.front(), 0);
    postponed_->emplace_back(cells.begin(), cells.end());
  }

  void add_leaf(Slot first, Slot last) {
    const Index node = add_node(out_, kept_, for_search_ ? 2 * dimension_ : 0);
    const Slot start = kept_;
    if (for_search_) {
      if constexpr (D == 1) sort_leaf(first, last);
      keep_distinct(first, last);
      double* lower = out_.corners.data() + 2 * dimension_ * node;
      find_bounds(point(start), kept_ - start, dimension_, lower, lower + dimension_);
    } else {
      kept_ = last;
    }
    out_.nodes[node].last = kept_;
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
    const Index known_repeats = size_of(out_.repeats);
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
        out_.repeats.push_back({start + table[entry] - 1, tree_.rows[i]});
        continue;
      }
      if (kept_ != i) place(kept_, x, tree_.rows[i]);
      table[entry] = ++kept_ - start;
    }
    std::stable_sort(out_.repeats.begin() + known_repeats, out_.repeats.end(),
                     [](const auto& a, const auto& b) { return a.slot < b.slot; });
  }

  Dimension<D> dimension_;
  Index leaf_size_;
  bool for_search_;
  KdTree& tree_;
  KdTree& out_;
  Index postponed_size_ = 0;
  std::vector<std::vector<Slot>>* postponed_ = nullptr;
  Slot kept_ = 0;
  Buffer<double> spare_points_;
  Buffer<std::uint32_t> spare_rows_;
};

void reserve_nodes(KdTree& out, Index points, Index leaf_size, Index corner_width) {
  // Leaves are usually over half full, and there are as many other nodes.
  out.nodes.reserve(4 * points / leaf_size + 1);
  out.corners.reserve(corner_width * out.nodes.capacity());
}

/// A subtree that a worker has built, and where it belongs in the whole.
struct Subtree {
  const KdTree* source;
  Index root;
  Index nodes;
  Index first_repeat;
  Index repeats;
  Index new_root = 0;
  Index repeats_before = 0;  ///< Its slots move down by this many

  void copy_to(KdTree& tree, Index corner_width) const {
    const auto down = static_cast<Slot>(repeats_before);
    for (Index k = 0; k < nodes; ++k) {
      const KdTree::Node& node = source->nodes[root + k];
      const auto right = static_cast<std::uint32_t>(node.right + new_root - root);
      tree.nodes[new_root + k] = {node.first - down, node.last - down, node.is_leaf() ? 0 : right};
    }
    std::copy_n(source->corners.data() + root * corner_width, nodes * corner_width,
                tree.corners.data() + new_root * corner_width);
    for (Index k = 0; k < repeats; ++k) {
      const KdTree::Repeat& repeat = source->repeats[first_repeat + k];
      tree.repeats[repeats_before + k] = {repeat.slot - down, repeat.row};
    }
  }

  /// Closes the gap that earlier subtrees' repeats have left.
  void move_points_down(KdTree& tree) const {
    const auto [first, last, right] = source->nodes[root];
    const Index d = tree.points.columns();
    double* points = tree.points.data() + first * d;
    std::copy_n(points, (last - first) * d, points - repeats_before * d);
    std::copy_n(&tree.rows[first], last - first, &tree.rows[first - repeats_before]);
  }
};

/// Fills `tree` with the nodes of `top`, each leaf replaced by the next subtree.
void graft(const KdTree& top, std::span<Subtree> subtrees, Index corner_width, KdTree& tree) {
  std::vector<std::uint32_t> places;
  Index nodes = 0;
  Index repeats = 0;
  auto subtree = subtrees.begin();
  for (const KdTree::Node& node : top.nodes) {
    places.push_back(nodes);
    if (node.is_leaf()) {
      subtree->new_root = std::exchange(nodes, nodes + subtree->nodes);
      subtree->repeats_before = std::exchange(repeats, repeats + subtree->repeats);
      ++subtree;
    } else {
      ++nodes;
    }
  }
  assert(subtree == subtrees.end());
  tree.nodes.resize(nodes);
  tree.corners.resize(nodes * corner_width);
  tree.repeats.resize(repeats);
  // A share of neighbours for each thread, so that they seldom meet in one fresh page.
  const Index shares = thread_count();
  parallel_for(shares, [&](Index share, int) {
    for (Index k = size_of(subtrees) * share / shares; k < size_of(subtrees) * (share + 1) / shares;
         ++k)
      subtrees[k].copy_to(tree, corner_width);
  });
  for (const Subtree& moved : subtrees) {
    if (moved.repeats_before > 0) moved.move_points_down(tree);
  }
  for (Index k = size_of(top.nodes) - 1; k >= 0; --k) {
    if (top.nodes[k].is_leaf()) continue;
    const std::uint32_t right = places[top.nodes[k].right];
    tree.nodes[places[k]] = {tree.nodes[places[k] + 1].first, tree.nodes[right].last, right};
    if (corner_width > 0)
      enclose_children(tree, places[k], Dimension<any_dimension>(corner_width / 2));
  }
}

/// Threads share the sorts at the top of the tree, and then take whole subtrees. The result is the
/// tree that one thread builds.
template <int D>
void build_nodes(Cells cells, Index leaf_size, bool for_search, KdTree& tree) {
  const Index count = cells.back();
  const Index corner_width = for_search ? 2 * tree.points.columns() : 0;
  // A point costs about eight streaming passes here.
  const Index pieces = Ranges(count, std::max(leaf_size, streaming_grain / 8)).size();
  if (pieces == 1) {
    reserve_nodes(tree, count, leaf_size, corner_width);
    return TreeBuilder<D>(tree, tree, leaf_size, for_search).build(cells);
  }
  KdTree top;
  std::vector<std::vector<Slot>> postponed;
  TreeBuilder<D> planner(tree, top, leaf_size, false);
  planner.postpone(std::max(leaf_size, count / (2 * pieces)), postponed);
  planner.build(cells);

  struct alignas(cache_line) Output : KdTree {};
  std::vector<Output> outputs(thread_count());
  std::vector<TreeBuilder<D>> builders;
  for (KdTree& out : outputs) {
    reserve_nodes(out, std::min(count, 2 * count / size_of(outputs)), leaf_size, corner_width);
    builders.emplace_back(tree, out, leaf_size, for_search);
  }
  std::vector<Subtree> subtrees(postponed.size());
  parallel_for(size_of(postponed), [&](Index k, int worker) {
    const KdTree& out = outputs[worker];
    const Index root = size_of(out.nodes);
    const Index repeat = size_of(out.repeats);
    builders[worker].build(postponed[k]);
    subtrees[k] = {&out, root, size_of(out.nodes) - root, repeat, size_of(out.repeats) - repeat};
  });
  graft(top, subtrees, corner_width, tree);
}

KdTree build_tree(MatrixView points, Index leaf_size, bool for_search) {
  assert(leaf_size > 0);
  const Index count = points.rows();
  if (count >= max_slots) throw bad_input("one rank has over 2^31 points: use more ranks");
  KdTree tree;
  // The spare rows, untouched until used, let guests join without a copy.
  tree.points = Matrix(for_search ? count + count / 4 : count, points.columns());
  tree.rows.resize(count);
  if (count > 0) {
    const std::vector<Slot> cells = sort_into_cells(points, nullptr, leaf_size, tree, 0);
    with_dimension<1, 4>(points.columns(),
                         [&]<int D>() { build_nodes<D>(cells, leaf_size, for_search, tree); });
  }
  tree.points.resize_rows(count - size_of(tree.repeats));
  tree.rows.resize(tree.points.rows());
  return tree;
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
