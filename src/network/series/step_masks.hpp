#pragma once

#include <array>
#include <map>
#include <set>

#include "barynet/network/operator.hpp"

namespace barynet {

/// Which samples a step has, on all ranks: their number, then a fingerprint.
using Mask = std::array<Index, 3>;

/// Finds the masks of steps, among the samples that have a place and a weight.
class MaskFinder {
 public:
  MaskFinder(const Communicator& communicator, const Samples& samples);
  /// For each row. Collective.
  [[nodiscard]] std::vector<Mask> masks(MatrixView steps) const;

 private:
  Communicator communicator_;
  std::vector<std::uint64_t> usable_;  // A bit for each sample
  std::vector<std::uint64_t> salts_;   // One for each word of those
};

/// The weights for each mask that has come more than once, in bounded memory.
class WeightCache {
 public:
  /// Null if it has none.
  [[nodiscard]] const Operator* find(const Mask& mask) const;
  /// Notes a step with this mask, and tells whether weights for it are likely to be used again.
  [[nodiscard]] bool recurs(const Mask& mask);
  /// Collective.
  const Operator& add(const Communicator& communicator, const Mask& mask, SampleWeights weights,
                      Index samples);

 private:
  std::map<Mask, Operator> operators_;
  std::set<Mask> seen_;
  Mask newest_{};
  Index newest_bytes_ = 0;
  Index bytes_ = 0;
};

}  // namespace barynet
