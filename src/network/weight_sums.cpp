#include "weight_sums.hpp"

namespace barynet {

void WeightSums::restart(Index rows) {
  rows_.resize(std::max(rows, size_of(rows_)));
  for (Index row = 0; row < rows; ++row) rows_[row].clear();
}

void WeightSums::add(Index row, std::span<const Slot> slots, std::span<const double> weights,
                     double factor) {
  for (Index k = 0; k < size_of(slots); ++k) {
    if (weights[k] != 0) add(row, slots[k], factor * weights[k]);
  }
}

std::span<const WeightSums::Term> WeightSums::merged(Index row) {
  std::vector<Term>& terms = rows_[row];
  std::uint32_t count = 0;
  for (const Term term : terms) {
    if (term.slot >= places_.size()) places_.resize(term.slot + 1, 0);
    std::uint32_t& place = places_[term.slot];
    if (place == 0) {
      terms[count] = term;
      place = ++count;
    } else {
      terms[place - 1].weight += term.weight;
    }
  }
  terms.resize(count);
  for (const Term term : terms) places_[term.slot] = 0;
  return terms;
}

SparseWeights WeightSums::listed(const SparseWeights& piece) {
  SparseWeights list;
  list.width = 1;
  for (Index row = 0; row < piece.rows(); ++row) {
    for (const auto [slot, weight] : merged(row)) {
      list.queries.push_back(piece.queries[row]);
      list.slots.push_back(slot);
      list.weights.push_back(weight);
    }
  }
  return list;
}

}  // namespace barynet
