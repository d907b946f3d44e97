#include "sharing.hpp"

#include "axes/holes.hpp"

namespace barynet {
namespace {

/// So few networks cost little more than one, if the options leave them nothing to share.
constexpr Index few_masks = 8;
/// Rows that every target lacks are left out if they are more than this share. Fewer are kept, so
/// that the geometry serves the next values too.
constexpr double most_idle_share = 0.05;

}  // namespace

bool needs_masks_apart(const ModelOptions& options) {
  return traits_of(options.basis).estimator != nullptr ||
         (options.reach > 0 && leaves_holes(options));
}

std::vector<TargetGroup> groups_apart(TargetGroup& all, std::span<const Mask> masks, bool is_grid) {
  std::vector<TargetGroup> groups;
  if (masks.size() == 1 && masks[0].absent() == 0 &&
      masks[0].targets.size() == all.targets.size()) {
    groups.push_back(std::move(all));
    return groups;
  }
  for (const Mask& mask : masks) {
    groups.push_back(subset(all, rows_with(all.samples.values, {mask.targets[0]}), mask.targets));
    if (is_grid) groups.back().empty_nodes = empty_nodes(all.samples, mask.targets[0]);
  }
  return groups;
}

std::vector<TargetGroup> groups_together(const Communicator& communicator, TargetGroup& all,
                                         std::vector<Mask> masks, const ModelOptions& options,
                                         const ValueHistory& history) {
  const bool is_grid = history.is_grid.value_or(false);
  const bool shares = can_share_geometry(options) || (is_grid && leaves_holes(options)) ||
                      size_of(masks) > few_masks;
  if (!shares || (masks.size() == 1 && (masks[0].absent() == 0 || !history.masks_change)))
    return groups_apart(all, masks, is_grid);
  std::vector<TargetGroup> groups;
  if (!is_grid) {
    // A target that most rows lack takes less room with its own.
    const Index rows = communicator.sum(all.samples.values.rows());
    const Index live = communicator.sum(size_of(rows_with(all.samples.values, all.targets)));
    const auto sparse = std::ranges::stable_partition(
        masks, [&](const Mask& mask) { return 2 * (rows - mask.absent()) >= live; });
    std::vector<Index> columns;
    for (auto mask = masks.begin(); mask != sparse.begin(); ++mask)
      columns.insert(columns.end(), mask->targets.begin(), mask->targets.end());
    if (!sparse.empty() && sparse.begin() - masks.begin() < 2)
      return groups_apart(all, masks, false);
    std::ranges::sort(columns);
    std::vector<Index> kept = rows_with(all.samples.values, columns);
    const bool drops = static_cast<double>(rows - communicator.sum(size_of(kept))) >
                       most_idle_share * static_cast<double>(rows);
    if (drops || !sparse.empty()) {
      if (!drops) {
        kept.resize(all.samples.values.rows());
        std::iota(kept.begin(), kept.end(), 0);
      }
      groups = groups_apart(all, sparse, false);
      groups.insert(groups.begin(), subset(all, kept, columns));
      return groups;
    }
  }
  groups.push_back(std::move(all));
  return groups;
}

}  // namespace barynet
