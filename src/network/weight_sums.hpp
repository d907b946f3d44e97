#pragma once

#include <vector>

#include "barynet/geometry/sparse_weights.hpp"

namespace barynet {

/// Weights on slots for each of a piece's rows, added up from many contributions.
class WeightSums {
 public:
  struct Term {
    Slot slot;
    double weight;
  };

  /// Empties the rows.
  void restart(Index rows);
  void add(Index row, Slot slot, double weight) { rows_[row].push_back({slot, weight}); }
  /// Adds `factor` times these weights.
  void add(Index row, std::span<const Slot> slots, std::span<const double> weights, double factor);

  /// The row with one term for each slot.
  std::span<const Term> merged(Index row);
  /// Every row's terms, one to a row of the result, under the piece's queries.
  [[nodiscard]] SparseWeights listed(const SparseWeights& piece);

 private:
  std::vector<std::vector<Term>> rows_;
  std::vector<std::uint32_t> places_;  // Of each slot, from 1, in the row being merged
};

}  // namespace barynet
