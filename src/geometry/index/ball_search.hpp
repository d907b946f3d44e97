#pragma once

#include <memory>
#include <span>

#include "barynet/geometry/shortlist.hpp"

namespace barynet {

/// Finds many nearest samples by guessing, from the last queries, a ball that holds a few more.
/// Collecting those and sorting them once takes far fewer branches than keeping a shortlist.
class BallSearch {
 public:
  virtual ~BallSearch() = default;

  /// Nearest first, in a shortlist's order. Empty if the guess was far off.
  virtual std::span<const Shortlist::Entry> find(const double* query) = 0;
  /// Takes the squared distance to the last neighbour of a query that was answered otherwise.
  virtual void expect(double squared) = 0;
};

/// The tree must outlive the search.
std::unique_ptr<BallSearch> make_ball_search(const KdTree& tree, Index count);

}  // namespace barynet
