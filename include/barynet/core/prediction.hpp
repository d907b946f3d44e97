#pragma once

#include <cstdint>
#include <vector>

#include "barynet/core/matrix.hpp"

namespace barynet {

enum class Status : std::uint8_t { inside = 0, outside = 1, missing_coordinate = 2, hole = 3 };

/// A hole is worse than outside, and a missing coordinate is worst.
[[nodiscard]] constexpr Status worst(Status a, Status b) {
  if (a == Status::missing_coordinate || b == Status::missing_coordinate)
    return Status::missing_coordinate;
  return a < b ? b : a;
}

/// The first position from `first` on whose status is not `inside`, or the size. Quick where few
/// are.
[[nodiscard]] Index next_not_inside(std::span<const Status> status, Index first);

/// The optional parts of a prediction.
struct Extras {
  bool gradients = false;
  bool interval = false;
  bool weights = false;
  /// Without this, a method that needs no hull may skip that search, and call every query inside.
  bool status = true;
};

/// Compressed sparse rows: a row per query, a column per row of the samples as given.
struct SampleWeights {
  std::vector<Index> targets;  ///< The targets, from 0, that share these weights.
  Buffer<Index> indptr;        ///< Starts at 0 in each prediction.
  Buffer<Index> indices;
  Buffer<double> data;
};

/// Results for m queries and c targets in d dimensions, in the queries' order.
struct Prediction {
  Matrix values;  ///< m × c
  Buffer<Status> status;
  /// Times the bound on the target's second derivative, this bounds the degree-1 error. NaN where
  /// that does not hold.
  Buffer<double> bound;
  Matrix gradients;                    ///< m × (c·d), when asked for
  Matrix interval;                     ///< m × c, when asked for
  std::vector<SampleWeights> weights;  ///< One per set of targets with the same missing rows
};

}  // namespace barynet
