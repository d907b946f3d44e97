#pragma once

#include <vector>

#include "barynet/geometry/box.hpp"
#include "barynet/geometry/probe.hpp"
#include "barynet/parallel/communicator.hpp"

namespace barynet {

/// The queries that a model will be asked about, as far as they are known.
struct Forecast {
  MatrixView queries;  ///< This rank's part of a subsample
  Index count = 0;     ///< How many there will be in all; as many as the samples, if 0
};

/// The box around every rank's points. Collective.
[[nodiscard]] Box global_box(const Communicator& communicator, MatrixView points);

/// Space cut into one cell for each rank by recursive bisection, so that each gets a like share of
/// the work that samples and queries bring.
class Decomposition {
 public:
  /// Collective.
  Decomposition(const Communicator& communicator, MatrixView samples, const Forecast& forecast);

  [[nodiscard]] Buffer<int> owners(MatrixView points) const;
  /// Unbounded on the outer sides.
  [[nodiscard]] Box cell(int rank) const;

  /// Notes the box around the samples that this rank owns. Collective.
  void record_samples(const Communicator& communicator, MatrixView owned);

  /// Calls `visit(rank)` for each rank whose samples' box passes `test(lower, upper)`. The test
  /// must also pass any box that contains such a box.
  template <class Test, class Visit>
  void for_each_rank(const Test& test, const Visit& visit, Index node = 0) const {
    const double* lower = &corners_[2 * node * dimension_];
    if (lower[0] > lower[dimension_] || !test(lower, lower + dimension_)) return;
    if (nodes_[node].right == 0) return visit(nodes_[node].first_rank);
    for_each_rank(test, visit, node + 1);
    for_each_rank(test, visit, nodes_[node].right);
  }

 private:
  /// The left child follows its parent, and holds the points below the cut.
  struct Node {
    int first_rank;
    int right = 0;
    Index axis = 0;
    double cut = 0;
  };
  /// Lays out a subtree, and finds the cuts on the way to `own_rank`.
  void bisect(MatrixView items, std::span<Index> order, int first_rank, int ranks, int own_rank);
  void share_cuts(const Communicator& communicator);

  Index dimension_;
  std::vector<Node> nodes_;
  std::vector<double> corners_;
};

}  // namespace barynet
