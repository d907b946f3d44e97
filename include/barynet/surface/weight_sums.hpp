#pragma once

#include <functional>
#include <vector>

#include "barynet/geometry/sparse_weights.hpp"

namespace barynet {

/// For some queries, every weight that makes up the result: one for each slot, and none zero.
struct WeightRows {
  WeightRows() = default;
  explicit WeightRows(const SparseWeights& piece);

  Buffer<std::uint32_t> queries;
  Buffer<Index> starts = Buffer<Index>(1, 0);
  Buffer<Slot> slots;
  Buffer<double> weights;

  /// The slots must differ.
  void append(Index query, std::span<const Slot> its_slots, std::span<const double> its_weights);

  [[nodiscard]] Index rows() const { return size_of(queries); }
  [[nodiscard]] Index length(Index row) const { return starts[row + 1] - starts[row]; }
  [[nodiscard]] std::span<const Slot> slots_of(Index row) const {
    return std::span(slots).subspan(starts[row], length(row));
  }
  [[nodiscard]] std::span<const double> weights_of(Index row) const {
    return std::span(weights).subspan(starts[row], length(row));
  }
};

/// It may alter the rows.
using RowSink = std::function<void(WeightRows&)>;

/// Weights on slots for each of a piece's rows, added up from many contributions.
class WeightSums {
 public:
  /// Empties the rows.
  void restart(Index rows);
  /// Adds `factor` times these weights.
  void add(Index row, std::span<const Slot> slots, std::span<const double> weights, double factor);
  /// Multiplies whatever is added to this row from now on.
  void scale_later(Index row, double factor) { scales_[row] = factor; }
  /// Leaves this row and its query out of the sums. Nothing may be added to it afterwards.
  void drop(Index row) { last_runs_[row] = dropped; }

  /// The sums, under the piece's queries, until the next call. Slots are below `slot_count`.
  WeightRows& merged(const SparseWeights& piece, Index slot_count);

 private:
  static constexpr Index dropped = -2;

  struct Run {
    Index first;
    Index length;
    Index next;  // In the same row, or −1
    double factor;
  };

  Buffer<Index> last_runs_;  // By row
  Buffer<double> scales_;
  Buffer<Run> runs_;
  Buffer<Slot> slots_;
  Buffer<double> weights_;
  WeightRows merged_;
};

}  // namespace barynet
