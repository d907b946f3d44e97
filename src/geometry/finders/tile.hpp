#pragma once

#include <memory>
#include <span>

#include "barynet/geometry/sample_index.hpp"
#include "barynet/geometry/sparse_weights.hpp"

namespace barynet {

/// Its coordinates and owners then take 16 kB, and stay in the first cache.
inline constexpr Index largest_tile = 1024;

/// Neighbouring queries that share their simplices. Each simplex is tried on all of them at once,
/// so only one query in each needs a search. The last tiles' simplices are remembered.
class Tile {
 public:
  virtual ~Tile() = default;

  /// Takes these rows, and matches them with the simplices remembered.
  virtual void begin(SparseWeights& found, Index first, Index count) = 0;
  /// The corners of the box around them.
  [[nodiscard]] virtual const double* lower() const = 0;
  [[nodiscard]] virtual const double* upper() const = 0;
  /// The rows that no simplex has claimed.
  virtual std::span<std::uint32_t> open_rows() = 0;
  /// Takes open rows that have since been answered or deferred. Returns how many had no simplex.
  virtual Index learn_from(std::span<const std::uint32_t> rows) = 0;
  /// Writes the claimed rows, and returns the open ones and those that prove to be elsewhere.
  virtual std::span<std::uint32_t> finish() = 0;
};

/// Null but in 2-D and 3-D.
std::unique_ptr<Tile> make_tile(const SampleIndex& index);

}  // namespace barynet
