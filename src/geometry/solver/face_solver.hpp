#pragma once

#include <memory>

#include "barynet/geometry/search.hpp"
#include "barynet/geometry/sparse_weights.hpp"

namespace barynet {

/// A weight up to this size may count as zero. Beside a sliver, that can move the others by several
/// times as much.
inline constexpr double negligible_weight = weight_tolerance / 16;

/// Finds a query's face among its working set alone, and sets the probe that would certify it.
class FaceSolver {
 public:
  virtual ~FaceSolver() = default;
  /// False if rounding leaves the answer in doubt.
  virtual bool solve(const SampleIndex& index, const Resolution& resolution, Search& search) = 0;
};

std::unique_ptr<FaceSolver> make_quick_solver(Index dimension);
/// In double-double arithmetic: some thirty times slower, and seldom needed.
std::unique_ptr<FaceSolver> make_precise_solver(Index dimension);

/// About how many nanoseconds this thread's solves have taken.
inline Index& solving_work() {
  thread_local Index work = 0;
  return work;
}

/// With edges eᵢ = vertexᵢ₊₁ − vertex₀ and r = query − vertex₀ − Σ coordinatesᵢ eᵢ, sets
/// momentsᵢ = eᵢ·r, free of cancellation.
void residual_moments(std::span<const double* const> vertices, const double* query, Index dimension,
                      const double* coordinates, double* moments);

}  // namespace barynet
