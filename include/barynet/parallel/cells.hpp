#pragma once

#include <vector>

#include "barynet/geometry/box.hpp"
#include "barynet/parallel/communicator.hpp"

namespace barynet {

/// Space cut into one cell for each rank by recursive bisection, each with a like share of a cost.
class Cells {
 public:
  /// Each of `items`, the same on all ranks, is a point followed by its cost. Collective.
  Cells(const Communicator& communicator, MatrixView items);

  [[nodiscard]] Buffer<int> owners(MatrixView points) const;
  /// Unbounded on the outer sides.
  [[nodiscard]] Box cell(int rank) const;

 private:
  /// Node n sends the points below its cut to node 2n, and the others to 2n + 1.
  struct Cut {
    double place = infinity;
    Index axis = 0;
  };
  /// Finds the cuts on the way to this rank's own cell.
  void bisect(MatrixView items, int own_rank);
  void share_cuts(const Communicator& communicator);
  void number_leaves(Index node, int first_rank, int ranks);

  Index dimension_;
  int ranks_;
  std::vector<Cut> cuts_;
  std::vector<int> leaf_ranks_;
};

/// A box for each rank, in a tree that follows the bisection of `Cells`.
class RankBoxes {
 public:
  /// Collective.
  RankBoxes(const Communicator& communicator, const Box& own);

  /// Calls `visit(rank)` for each rank whose box passes `test(lower, upper)`. The test must also
  /// pass any box that contains such a box.
  template <class Test, class Visit>
  void for_each_rank(const Test& test, const Visit& visit) const {
    descend(test, visit, 1, 0, ranks_);
  }

 private:
  template <class Test, class Visit>
  void descend(const Test& test, const Visit& visit, Index node, int first_rank, int ranks) const {
    const double* lower = corners_.row(node).data();
    const double* upper = lower + corners_.columns() / 2;
    if (lower[0] > upper[0] || !test(lower, upper)) return;
    if (ranks == 1) return visit(first_rank);
    descend(test, visit, 2 * node, first_rank, ranks / 2);
    descend(test, visit, 2 * node + 1, first_rank + ranks / 2, ranks - ranks / 2);
  }
  void enclose(MatrixView boxes, Index node);

  int ranks_;
  Matrix corners_;
};

}  // namespace barynet
