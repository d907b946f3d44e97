#pragma once

#include <optional>

#include "target_groups.hpp"

// Which targets share a geometry, and which of the rows it has.
namespace barynet {

/// What a model has learned from its earlier values.
struct ValueHistory {
  bool masks_change = false;      ///< If so, even one mask is laid on the geometry of all rows
  std::optional<bool> is_grid{};  ///< Whether the rows are a grid's nodes, once that has mattered
};

/// As `train`, for the same points as before. Collective.
[[nodiscard]] Trained train_with(const Ranks& communicator, Samples samples,
                                 const ModelOptions& options, Reporter& reporter,
                                 Checkpoint* checkpoint, ValueHistory& history);

/// Whether these options need a network for each mask from the start.
[[nodiscard]] bool needs_masks_apart(const ModelOptions& options);

/// A group for each of these masks of `all`, with no value missing. `all` may be emptied.
[[nodiscard]] std::vector<TargetGroup> groups_apart(TargetGroup& all, std::span<const Mask> masks,
                                                    bool is_grid);

/// Puts the targets in one group, where that pays. `all` may be emptied. Collective.
[[nodiscard]] std::vector<TargetGroup> groups_together(const Communicator& communicator,
                                                       TargetGroup& all, std::vector<Mask> masks,
                                                       const ModelOptions& options,
                                                       const ValueHistory& history);

}  // namespace barynet
