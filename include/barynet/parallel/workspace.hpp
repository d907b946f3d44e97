#pragma once

#include <functional>

#include "barynet/parallel/distributed_samples.hpp"

namespace barynet {

/// What one thread changes as it searches some samples: its finders, with their caches.
class Workspace {
 public:
  /// The samples must outlive this.
  explicit Workspace(DistributedSamples& samples) : samples_(samples) {}

  [[nodiscard]] DistributedSamples& samples() const { return samples_; }

  /// At least one for each worker of the calling thread.
  [[nodiscard]] std::span<const std::unique_ptr<SimplexFinder>> finders();

  /// If not empty, it is called between pieces of work, and may throw to end the work on all ranks.
  std::function<void()> poll;

 private:
  DistributedSamples& samples_;
  std::vector<std::unique_ptr<SimplexFinder>> finders_;
};

/// Some neighbouring queries of a batch, in search coordinates.
struct QueryRun {
  MatrixView batch;
  const OrderedQueries& ordered;
  Share share;  ///< Of the ordered ones
};

}  // namespace barynet
