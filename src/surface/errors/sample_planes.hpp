#pragma once

#include <atomic>
#include <mutex>

#include "stencil_finder.hpp"

namespace barynet {

/// What planes through the samples' stencils leave, kept by slot. Where queries are about as dense
/// as the samples, it spares sorting their vertices, and fitting any plane twice. Any number of
/// threads may use it at once.
class SamplePlanes {
 public:
  /// For this many samples, which must be all that there are.
  explicit SamplePlanes(Index samples) : is_known_((samples + block - 1) / block) {}

  /// Whether the table takes little memory beside the rest of a surface.
  [[nodiscard]] static bool suits(const DistributedSamples& samples, Index targets);

  /// The `StencilFits` of planes by slot, with those of the piece's vertices filled. It has no rows
  /// if that would take many fits that the piece does not need.
  [[nodiscard]] MatrixView at_vertices(StencilFinder& finder, const SparseWeights& piece);

 private:
  /// Neighbouring slots, whose planes are fitted together.
  static constexpr Index block = 64;

  void fill(StencilFinder& finder, std::span<const Slot> blocks);

  std::vector<std::atomic<bool>> is_known_;  // By block
  std::mutex mutex_;                         // Guards the writing of the table
  Matrix table_;
};

}  // namespace barynet
