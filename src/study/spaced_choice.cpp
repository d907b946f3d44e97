#include "spaced_choice.hpp"

#include <cmath>
#include <queue>

#include "barynet/geometry/box.hpp"
#include "barynet/geometry/kd_tree.hpp"

namespace barynet {
namespace {

/// Lowers the squared clearances under `node` for a new sample at `point`. `widest` holds the
/// largest under each node, so that only the nodes that can change are visited.
void crowd_around(const KdTree& tree, const double* point, Index node, std::span<double> squared,
                  std::span<double> widest) {
  const Index d = tree.points.columns();
  if (squared_gap(point, tree.lower(node), tree.upper(node), d) >= widest[node]) return;
  const KdTree::Node& cell = tree.nodes[node];
  if (!cell.is_leaf()) {
    crowd_around(tree, point, node + 1, squared, widest);
    crowd_around(tree, point, cell.right, squared, widest);
    widest[node] = std::max(widest[node + 1], widest[cell.right]);
    return;
  }
  widest[node] = 0;
  for (Slot slot = cell.first; slot < cell.last; ++slot) {
    squared[slot] =
        std::min(squared[slot], squared_distance(point, tree.points.row(slot).data(), d));
    widest[node] = std::max(widest[node], squared[slot]);
  }
}

}  // namespace

std::vector<Pick> pick_spaced(MatrixView points, std::span<const Prospect> prospects, Index count) {
  const KdTree tree = build_search_tree(points);
  std::vector<double> squared;
  for (const Index row : tree.rows) squared.push_back(std::pow(prospects[row].clearance, 2));
  std::vector<double> widest(tree.nodes.size(), infinity);

  // The error falls with the square of the clearance. One more factor of it stands for the
  // region that a new sample mends.
  const auto merit = [&](Slot slot) {
    const Prospect& prospect = prospects[tree.rows[slot]];
    const double clearance = std::sqrt(squared[slot]);
    return clearance > 0 ? prospect.error * std::pow(clearance / prospect.clearance, 2) * clearance
                         : 0;
  };
  std::priority_queue<std::pair<double, Slot>> queue;
  for (Slot slot = 0; slot < squared.size(); ++slot) queue.emplace(merit(slot), slot);

  std::vector<Pick> picks;
  while (size_of(picks) < count && !queue.empty() && queue.top().first > 0) {
    const auto [listed, slot] = queue.top();
    queue.pop();
    // Merits only fall, so one that is up to date at the top is the best.
    if (const double now = merit(slot); now < listed) {
      queue.emplace(now, slot);
      continue;
    }
    picks.push_back({tree.rows[slot], std::sqrt(squared[slot])});
    crowd_around(tree, tree.points.row(slot).data(), 0, squared, widest);
  }
  return picks;
}

}  // namespace barynet
