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
