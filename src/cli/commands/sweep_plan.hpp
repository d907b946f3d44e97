#pragma once

#include "barynet/study/sweep.hpp"
#include "options/settings.hpp"

namespace barynet {

namespace option {

inline constexpr Option sweep_layout{"layout", "NAME",
                                     "as for generate; by default grid, or sobol above 3-D"};
inline constexpr Option side{"side", "s", "measure at the centre of cubes with these sides"};
inline constexpr Option quadrature{"quadrature", "M", "about how many points the norms use"};
inline constexpr Option piece{"piece", "K/N", "run only the K-th of N shares of the cases"};

}  // namespace option

inline constexpr Index most_sweep_cases = 10'000;

/// Cases that share one geometry.
struct CaseGroup {
  PointLayout samples;
  std::vector<SweepCase> cases;
};

struct SweepPlan {
  Study study;
  Index digest = 0;  ///< Each case's `study`
  bool at_centre = false;
  std::vector<CaseGroup> groups;  ///< Fewest samples first
};

/// Every combination that the options ask for, or this piece's share of them.
[[nodiscard]] SweepPlan plan_sweep(Settings& settings);

}  // namespace barynet
