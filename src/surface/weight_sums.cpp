#include "barynet/surface/weight_sums.hpp"

#include <algorithm>

namespace barynet {

WeightRows::WeightRows(const SparseWeights& piece)
    : queries(piece.queries), slots(piece.slots.size()), weights(piece.slots.size()) {
  starts.resize(rows() + 1);
  Index end = 0;
  for (Index row = 0; row < rows(); starts[++row] = end) {
    for (Index k = row * piece.width; k < (row + 1) * piece.width; ++k) {
      slots[end] = piece.slots[k];
      weights[end] = piece.weights[k];
      end += Index{piece.weights[k] != 0};
    }
  }
  slots.resize(end);
  weights.resize(end);
}

void WeightRows::append(Index query, std::span<const Slot> its_slots,
                        std::span<const double> its_weights) {
  queries.push_back(static_cast<std::uint32_t>(query));
  for (Index k = 0; k < size_of(its_slots); ++k) {
    if (its_weights[k] == 0) continue;
    slots.push_back(its_slots[k]);
    weights.push_back(its_weights[k]);
  }
  starts.push_back(size_of(slots));
}

void WeightSums::restart(Index rows) {
  last_runs_.assign(rows, -1);
  scales_.assign(rows, 1);
  runs_.clear();
  slots_.clear();
  weights_.clear();
}

void WeightSums::add(Index row, std::span<const Slot> slots, std::span<const double> weights,
                     double factor) {
  factor *= scales_[row];
  if (factor == 0) return;
  const Index first = size_of(slots_);
  const Index next = std::exchange(last_runs_[row], size_of(runs_));
  runs_.push_back({first, size_of(slots), next, factor});
  slots_.resize(first + slots.size());
  weights_.resize(slots_.size());
  std::ranges::copy(slots, slots_.begin() + first);
  std::ranges::copy(weights, weights_.begin() + first);
}

WeightRows& WeightSums::merged(const SparseWeights& piece, Index slot_count) {
  // All zeros between calls, so that a small batch does not pay for every slot.
  thread_local std::vector<double> by_slot;
  by_slot.resize(std::max(slot_count, size_of(by_slot)), 0);
  double* sums = by_slot.data();
  merged_.queries.clear();
  merged_.starts.assign(1, 0);
  merged_.slots.resize(slots_.size());
  merged_.weights.resize(slots_.size());
  Index end = 0;
  for (Index row = 0; row < piece.rows(); ++row) {
    if (last_runs_[row] == dropped) continue;
    // A slot is listed whenever its sum is zero. That is nearly always once, and takes no branch.
    Slot* const listed = merged_.slots.data() + end;
    Index count = 0;
    for (Index run = last_runs_[row]; run >= 0; run = runs_[run].next) {
      const auto [first, length, next, factor] = runs_[run];
      for (Index k = first; k < first + length; ++k) {
        const Slot slot = listed[count] = slots_[k];
        count += Index{sums[slot] == 0};
        sums[slot] += factor * weights_[k];
      }
    }
    for (const Slot slot : std::span(listed, count)) {
      merged_.slots[end] = slot;
      merged_.weights[end] = std::exchange(sums[slot], 0);
      end += Index{merged_.weights[end] != 0};
    }
    merged_.queries.push_back(piece.queries[row]);
    merged_.starts.push_back(end);
  }
  merged_.slots.resize(end);
  merged_.weights.resize(end);
  return merged_;
}

}  // namespace barynet
