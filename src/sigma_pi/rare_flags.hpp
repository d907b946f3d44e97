#pragma once

#include <array>
#include <optional>
#include <vector>

#include "barynet/sigma_pi/bits.hpp"

namespace barynet::sigma_pi {

/// A column with thousands of categories makes as many flags, of which a row sets one. Those are
/// counted from each row's list of them, at a cost that does not grow with their number.
class RareFlags {
 public:
  /// With few rare flags, all count as common.
  explicit RareFlags(const BitTable& flags);

  [[nodiscard]] bool empty() const { return rare_.empty(); }
  /// The other columns, in rising order.
  [[nodiscard]] std::span<const Index> common() const { return common_; }

  struct Count {
    Index column;
    Index own;
    Index others;
  };
  /// Sets `counts` to each rare flag that some of these rows set, with how many on each side do.
  /// With a key, it takes only a random half of the flags.
  void count(std::span<const Index> own, std::span<const Index> others,
             std::optional<std::uint64_t> key, Buffer<Count>& counts);

 private:
  std::vector<Index> common_;
  std::vector<std::int32_t> rare_;
  std::vector<Index> starts_;  // Of each row's list
  std::vector<std::int32_t> columns_;
  std::array<std::vector<std::int32_t>, 2> tallies_;  // By column; all zeros between counts
  Buffer<std::int32_t> listed_;
};

}  // namespace barynet::sigma_pi
