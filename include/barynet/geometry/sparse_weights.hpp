#pragma once

#include <algorithm>
#include <span>

#include "barynet/core/prediction.hpp"
#include "barynet/geometry/kd_tree.hpp"

namespace barynet {

/// The most that a weight may err by. Two ways to one face then agree to 10⁻¹².
inline constexpr double weight_tolerance = 0x1p-41;

/// For some of a batch's queries, in any order, the weight of each sample that they use. Every row
/// has the same width; a short one is padded with zero weights on one of its own slots.
struct SparseWeights {
  Index width = 0;
  Matrix points;
  Buffer<std::uint32_t> queries;  ///< Where each row's query stands in the batch
  Buffer<Status> status;
  Buffer<Slot> slots;
  Buffer<double> weights;
  /// Each weight's gradient in turn, for a row. No columns unless they are wanted and the weights
  /// are not barycentric. The members below leave it alone.
  Matrix slopes;

  [[nodiscard]] Index rows() const { return size_of(queries); }
  [[nodiscard]] std::span<const Slot> slots_of(Index row) const {
    return std::span(slots).subspan(row * width, width);
  }
  [[nodiscard]] std::span<const double> weights_of(Index row) const {
    return std::span(weights).subspan(row * width, width);
  }

  /// Keeps the first rows if the shape is the same; new rows are uninitialised.
  void resize(Index row_count, Index dimension, Index row_width) {
    if (points.columns() != dimension) points = Matrix(0, dimension);
    width = row_width;
    points.resize_rows(row_count);
    queries.resize(row_count);
    status.resize(row_count);
    slots.resize(row_count * width);
    weights.resize(row_count * width);
  }

  /// Copies a row of a piece with the same shape.
  void copy_row(Index row, const SparseWeights& from, Index source) {
    std::ranges::copy(from.points.row(source), points.row(row).begin());
    queries[row] = from.queries[source];
    status[row] = from.status[source];
    set(row, from.slots_of(source), from.weights_of(source));
  }

  /// Takes these rows out, which come in ascending order. The last rows fill their places.
  void remove_rows(std::span<const Index> gone) {
    assert(std::ranges::is_sorted(gone));
    Index count = rows();
    for (Index i = size_of(gone) - 1; i >= 0; --i) {
      if (gone[i] != --count) copy_row(gone[i], *this, count);
    }
    resize(count, points.columns(), width);
  }

  /// Takes from 1 to `width` entries.
  void set(Index row, std::span<const Slot> row_slots, std::span<const double> row_weights) {
    assert(!row_slots.empty() && size_of(row_slots) <= width);
    for (Index k = 0; k < width; ++k) {
      const bool given = k < size_of(row_slots);
      slots[row * width + k] = row_slots[given ? k : 0];
      weights[row * width + k] = given ? row_weights[k] : 0;
    }
  }
};

}  // namespace barynet
