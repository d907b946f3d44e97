#pragma once

#include "barynet/geometry/box.hpp"
#include "barynet/parallel/communicator.hpp"

namespace barynet {

/// A regular grid over the samples' box, and one sample, picked by hash, from each cell with any.
class SampleGrid {
 public:
  /// With up to `cells` cells, as near to cubes as they can be. Collective.
  SampleGrid(const Communicator& communicator, MatrixView points, const Box& box,
             std::span<const double> multipliers, Index cells);

  /// The same on every rank.
  [[nodiscard]] const Matrix& delegates() const { return delegates_; }
  [[nodiscard]] Index cell_of(std::span<const double> point) const;
  /// How many cells lie along each input.
  [[nodiscard]] std::span<const Index> divisions() const { return divisions_; }

  /// For each cell, whether it has a diagonal neighbour with no sample. No other cell can hold a
  /// vertex of the hull. The cost doubles with each dimension.
  [[nodiscard]] std::vector<char> exposed_cells() const;

 private:
  /// An input that varies. Its coordinates are halved, so that differences cannot overflow.
  struct Axis {
    Index input;
    double start;
    double cells_per_unit;
    Index stride;
  };

  std::vector<Index> divisions_;
  std::vector<Axis> axes_;
  std::vector<double> least_keys_;  // Infinite in an empty cell
  Matrix delegates_;
};

}  // namespace barynet
