#pragma once

#include "barynet/core/reporter.hpp"
#include "barynet/parallel/communicator.hpp"
#include "barynet/study/function.hpp"
#include "barynet/study/layout.hpp"
#include "barynet/study/sweep_table.hpp"

namespace barynet {

/// What all cases of a sweep share.
struct Study {
  Function function;  ///< With one target
  Box bounds;
  ModelOptions options;  ///< Each case has its own layers, degree and coefficients
  Index quadrature = 0;  ///< About how many points the norms are taken on
};

// The output is linear in the channels' gains. So cases that differ only in their gains become the
// targets of one model, and share its geometry and its search.

/// Sets the norms of the error for cases of one degree on these samples. Collective.
void measure_norms(const Communicator& world, const Study& study, const PointLayout& samples,
                   std::span<SweepCase> cases, Reporter& reporter = Reporter::silent());

/// The paper's test in high dimension. The pattern, in [−½, ½]ᵈ, is scaled by each case's h about
/// the box's centre. Sets the errors of `nearest` at the centre and at the barycentre of the
/// centre's simplex, the largest coordinate, and `delaunay`'s error at the centre. Collective.
void measure_at_centre(const Communicator& world, const Study& study, const PointLayout& pattern,
                       std::span<SweepCase> cases, Reporter& reporter = Reporter::silent());

}  // namespace barynet
