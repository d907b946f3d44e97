#pragma once

#include <optional>

#include "barynet/network/axis_map.hpp"
#include "network.hpp"

namespace barynet {

/// Whether these points are the nodes of a grid. Collective.
[[nodiscard]] bool is_grid(const Communicator& communicator, MatrixView points,
                           const ModelOptions& options);
/// The points at which this target is missing.
[[nodiscard]] Matrix empty_nodes(const Samples& samples, Index target);

/// Whether queries in holes get no value.
[[nodiscard]] bool leaves_holes(const ModelOptions& options);

/// Finds the queries that are beyond `reach` of a group's samples, or nearer to one of its empty
/// nodes than to any sample.
class HoleFinder {
 public:
  /// The options give the scale as multipliers. Collective.
  HoleFinder(const Communicator& communicator, const TargetGroup& group, const AxisMap& map,
             const ModelOptions& options);

  /// The rows of these queries, in the user's units. Collective.
  [[nodiscard]] std::vector<Index> find(MatrixView queries, bool leave_out) const;

 private:
  /// Distances to the nearest of some points, once they are mapped and scaled.
  class Nearest {
   public:
    Nearest(const Communicator& communicator, MatrixView points, AxisMap map,
            std::vector<double> multipliers);
    /// Missing where a coordinate is.
    [[nodiscard]] std::vector<double> distances(MatrixView queries, bool leave_out) const;

   private:
    AxisMap map_;
    std::vector<double> multipliers_;
    std::optional<Network> network_;
  };

  double reach_;
  std::optional<Nearest> in_user_units_;
  std::optional<Nearest> samples_;
  std::optional<Nearest> empty_nodes_;
};

}  // namespace barynet
