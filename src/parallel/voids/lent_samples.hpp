#pragma once

#include <functional>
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

  struct Cover {
    std::vector<Slot> slots;
    std::vector<bool> is_whole;  ///< For each box, unless it has too many such samples
  };
  /// Samples that include the `count` nearest to every point of some boxes. For split samples in
  /// 2-D and 3-D. Collective.
  [[nodiscard]] Cover cover(std::span<const Box> boxes, Index count);

 private:
  /// Gives the samples that the question of this number needs.
  using Lister = std::function<std::span<const Slot>(Index question)>;

  [[nodiscard]] Neighbours nearest_borrowed(MatrixView places, Index count,
                                            std::span<const double> reach) const;
  bool borrow(MatrixView places, Index count, std::span<const double> reach);
  [[nodiscard]] Route route_to_lenders(MatrixView balls) const;
  bool exchange_loans(const Route& route, const Lister& needed);

  DistributedSamples& samples_;
  std::unordered_set<std::uint64_t> lent_;  // A rank and a slot
  std::vector<Slot> borrowed_;
  std::optional<SampleIndex> index_;  // Of the borrowed
};

}  // namespace barynet
