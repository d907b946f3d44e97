#pragma once

#include <optional>
#include <unordered_set>

#include "barynet/parallel/distributed_samples.hpp"

namespace barynet {

/// Finds nearest samples for many places in a void or outside the hull, where the same few samples
/// of other ranks are nearest to most. A rank lends each of them once, and the borrower keeps a
/// tree of them. A later question then comes with a tight bound, and seldom gets any answer. The
/// guests must stay for as long as this lives.
class LentSamples {
 public:
  explicit LentSamples(DistributedSamples& samples) : samples_(samples) {}

  /// As `nearest_samples`. Neighbouring places should follow each other. Collective over the
  /// samples' peers.
  [[nodiscard]] Neighbours nearest(MatrixView places, Index count);

 private:
  [[nodiscard]] Neighbours nearest_borrowed(MatrixView places, Index count,
                                            std::span<const double> reach) const;
  bool borrow(MatrixView places, Index count, std::span<const double> reach);
  [[nodiscard]] ByRank<double> lend(MatrixView questions, std::span<const Index> counts,
                                    Index count);

  DistributedSamples& samples_;
  std::unordered_set<std::uint64_t> lent_;  // A rank and a slot
  std::vector<Slot> borrowed_;
  std::optional<SampleIndex> index_;  // Of the borrowed
};

}  // namespace barynet
