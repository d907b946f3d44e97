#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "barynet/sigma_pi/bits.hpp"

namespace barynet::sigma_pi {

/// Consecutive examples that one product puts right. In the paper each block is one example.
struct Block {
  std::vector<Index> rows;
  /// A product that holds on these rows and on no earlier one. Without it the learner finds one.
  std::optional<MultiIndex> factors;
};

/// A zero-ordering: every row once, in the order in which they are learned.
using Order = std::vector<Block>;

/// The paper's order, by the number of non-zero entries outside the `flags` columns. A flag or its
/// complement is always set, so flags need no sorting. Throws RowsError if two supports are equal.
[[nodiscard]] Order zero_order(const BitTable& support, const std::vector<bool>& flags);

/// An order for distinct rows of flags with class labels, from 0. It is chosen from the end: grow
/// a product until it covers one class, drop its spare factors, set those rows aside, repeat.
/// With a seed, each class is drawn at random and each step sees a random half of the flags.
[[nodiscard]] Order chosen_order(const BitTable& flags, std::span<const double> labels,
                                 std::optional<std::uint64_t> seed = {});

/// An order for distinct rows of flags with numeric targets, from coarse to fine: split the rows
/// by the flag that most reduces the variance, and let a typical row of each part come next.
/// Each product keeps all the splits above it: minimal ones would triple the error on new rows.
/// With a seed, each split sees a random half of the flags.
[[nodiscard]] Order splitting_order(const BitTable& flags, std::span<const double> targets,
                                    std::optional<std::uint64_t> seed = {});

/// A minimal multi-index: some of `candidates` whose product is zero on all the `earlier` rows, and
/// none of which can go. Empty if there is none. Ties go to the first candidate.
[[nodiscard]] std::optional<MultiIndex> minimal_index(const BitTable& support,
                                                      const MultiIndex& candidates,
                                                      const RowSet& earlier);

/// Makes minimal a product that is zero on the `earlier` rows.
void drop_spare_factors(const BitTable& support, MultiIndex& factors, const RowSet& earlier);

}  // namespace barynet::sigma_pi
