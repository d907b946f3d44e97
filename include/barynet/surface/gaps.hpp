#pragma once

#include <cmath>
#include <cstdint>
#include <vector>

#include "barynet/core/options.hpp"

// A surface's gains may be missing at some samples. Each target is then answered as if those
// samples were absent, as far as the geometry of all samples can tell. The rest is left open.
namespace barynet {

/// How far a surface goes for one target.
enum class Effort : std::uint8_t {
  none,
  whole,  ///< It answers where the query's cell or simplex lacks nothing
  mend    ///< It also searches again without the vertices that are missing
};

struct TargetGaps {
  double share = 0;            ///< Of the samples, that lack this target
  Effort most = Effort::none;  ///< With more, an answer might be wrong or very slow
};

enum class Mark : std::uint8_t { open, answered, hole };

struct GapRequest {
  std::vector<Effort> efforts;  ///< For each target
  bool holes = false;           ///< Whether a query gets no value where its nearest sample has none
  bool cells = true;            ///< If not, simplices answer on a grid too

  /// What became of each query, target by target. Status and bound ignore those that are open.
  Buffer<Mark> marks{};
};

/// Whether these options allow any effort. A stencil is so wide that it is seldom whole.
[[nodiscard]] inline bool can_share_geometry(const ModelOptions& options) {
  return options.degree == 1 && (options.basis == Basis::automatic ||
                                 options.basis == Basis::grid || options.basis == Basis::delaunay);
}

/// The bound for two targets. A missing one is the worst.
[[nodiscard]] inline double worst_bound(double a, double b) {
  return std::isnan(b) || b > a ? b : a;
}

}  // namespace barynet
