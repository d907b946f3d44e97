#pragma once

#include <vector>

#include "barynet/geometry/shortlist.hpp"

namespace barynet {

/// A search takes half a microsecond or more, so this many are worth a thread.
inline constexpr Index tree_search_grain = 128;

struct PendingNode {
  double least;
  Index node;
};

inline std::vector<PendingNode>& scratch_stack() {
  thread_local std::vector<PendingNode> stack;
  return stack;
}

/// Lists the leaves under `root` whose ancestors below it all pass `meets(node)`, as they do. It
/// goes level by level, which has no branch to mispredict and lets the nodes arrive from memory
/// together. Gives up, and returns false, once it has met `most` nodes.
template <class Meets>
[[gnu::always_inline]] inline bool list_leaves(const KdTree& tree, std::uint32_t root, Index most,
                                               const Meets& meets, Buffer<std::uint32_t>& leaves) {
  thread_local Buffer<std::uint32_t> scratch;
  scratch.resize(std::max(size_of(scratch), 6 * most + 2));
  Index listed = size_of(leaves), count = 1;
  leaves.resize(listed + 3 * most);
  // A level's nodes, and then its children, each with one of the flags if it is met.
  std::uint32_t *const level = scratch.data(), *const children = level + 2 * most + 2,
                       *const found = leaves.data();
  constexpr std::uint32_t leaf = 1U << 31, inner = 1U << 30;
  const KdTree::Node* nodes = tree.nodes.data();
  const auto flagged = [&](std::uint32_t node, bool is_met) {
    return node | std::uint32_t{is_met} << (30 + int{nodes[node].is_leaf()});
  };
  children[0] = flagged(root, true);
  for (Index left = most; count > 0;) {
    Index kept = 0;
    for (Index k = 0; k < count; ++k) {
      level[kept] = found[listed] = children[k] & ~(leaf | inner);
      kept += Index{(children[k] & inner) != 0};
      listed += Index{(children[k] & leaf) != 0};
    }
    if ((left -= kept) < 0) return false;
    for (Index k = 0; k < kept; ++k) {
      const std::uint32_t right = nodes[level[k]].right;
      children[2 * k] = flagged(level[k] + 1, meets(level[k] + 1));
      children[2 * k + 1] = flagged(right, meets(right));
    }
    count = 2 * kept;
  }
  leaves.resize(listed);
  return true;
}

/// Branch and bound, the more promising child first. `scorer.least(node)` bounds a node's scores
/// from below, and `scorer.scan(first, last, best)` offers a leaf's samples to the list.
template <class Scorer>
void search_tree(const KdTree& tree, const Scorer& scorer, Shortlist& best) {
  std::vector<PendingNode>& stack = scratch_stack();
  PendingNode at{-infinity, 0};
  while (true) {
    if (at.least <= best.cutoff()) {
      const KdTree::Node& node = tree.nodes[at.node];
      if (!node.is_leaf()) {
        const PendingNode left{scorer.least(at.node + 1), at.node + 1};
        const PendingNode right{scorer.least(node.right), node.right};
        const bool leftwards = left.least <= right.least;
        if (std::max(left.least, right.least) <= best.cutoff())
          stack.push_back(leftwards ? right : left);
        at = leftwards ? left : right;
        continue;
      }
      scorer.scan(node.first, node.last, best);
    }
    if (stack.empty()) return;
    at = stack.back();
    stack.pop_back();
  }
}

}  // namespace barynet
