#include "spaced_choice.hpp"

#include <cmath>
#include <queue>

#include "barynet/geometry/clearances.hpp"

namespace barynet {

std::vector<Pick> pick_spaced(MatrixView points, std::span<const Prospect> prospects, Index count) {
  const KdTree tree = build_search_tree(points);
  std::vector<double> squared;
  for (const Index row : tree.rows) squared.push_back(std::pow(prospects[row].clearance, 2));
  Clearances<any_dimension> clearances(tree, std::move(squared));

  // The error falls with the square of the clearance. One more factor of it stands for the
  // region that a new sample mends.
  const auto merit = [&](Slot slot) {
    const Prospect& prospect = prospects[tree.rows[slot]];
    const double clearance = std::sqrt(clearances.squared(slot));
    return clearance > 0 ? prospect.error * std::pow(clearance / prospect.clearance, 2) * clearance
                         : 0;
  };
  std::priority_queue<std::pair<double, Slot>> queue;
  for (Slot slot = 0; slot < tree.rows.size(); ++slot) queue.emplace(merit(slot), slot);

  std::vector<Pick> picks;
  while (size_of(picks) < count && !queue.empty() && queue.top().first > 0) {
    const auto [listed, slot] = queue.top();
    queue.pop();
    // Merits only fall, so one that is up to date at the top is the best.
    if (const double now = merit(slot); now < listed) {
      queue.emplace(now, slot);
      continue;
    }
    picks.push_back({tree.rows[slot], std::sqrt(clearances.squared(slot))});
    clearances.choose(tree.points.row(slot).data());
  }
  return picks;
}

}  // namespace barynet
