#pragma once

#include <array>
#include <string_view>

#include "barynet/core/buffer.hpp"

namespace barynet {

/// The ways in which a finder answers a query, as docs/search.md describes them.
enum class Stage {
  intervals,
  mesh,
  descent,
  tiles,
  packets,
  double_packets,
  stretched_packets,
  wider_packets,
  runs,
  walk,
  cones,
  single_lane,
  solver
};
inline constexpr std::array<std::string_view, 13> stage_names = {"intervals",
                                                                 "mesh",
                                                                 "descent",
                                                                 "tiles",
                                                                 "packets",
                                                                 "double_packets",
                                                                 "stretched_packets",
                                                                 "wider_packets",
                                                                 "runs",
                                                                 "walk",
                                                                 "cones",
                                                                 "single_lane",
                                                                 "solver"};

/// Which stages a finder uses, and how many queries each has answered. Any but the solver may be
/// skipped before the first query, which changes only the speed.
class Stages {
 public:
  void skip(Stage stage) { skipped_ |= 1U << static_cast<int>(stage); }
  [[nodiscard]] bool uses(Stage stage) const {
    return (skipped_ >> static_cast<int>(stage) & 1) == 0;
  }
  void count(Stage stage, Index queries = 1) { hits_[static_cast<int>(stage)] += queries; }
  [[nodiscard]] Index hits(Stage stage) const { return hits_[static_cast<int>(stage)]; }

 private:
  unsigned skipped_ = 0;
  std::array<Index, stage_names.size()> hits_{};
};

}  // namespace barynet
