#pragma once

#include <cstdint>
#include <numeric>
#include <optional>
#include <span>
#include <vector>

#include "barynet/core/buffer.hpp"
#include "barynet/core/hash.hpp"

namespace barynet::sigma_pi {

/// The random choices of one committee member. They are the same with every standard library.
class Draws {
 public:
  Draws(Index columns, std::optional<std::uint64_t> seed)
      : random_(seed.has_value()), state_(mix(seed.value_or(0))), columns_(columns) {
    std::iota(columns_.begin(), columns_.end(), 0);
  }

  [[nodiscard]] bool random() const { return random_; }
  std::uint64_t key() { return mix(state_++); }
  /// A number from 0 up to, but not including, `count`.
  Index below(Index count) {
    return static_cast<Index>(unit_interval(key()) * static_cast<double>(count));
  }

  [[nodiscard]] std::span<const Index> all_columns() const { return columns_; }
  /// A fresh random half of the columns; without a seed, all of them.
  std::span<const Index> some_columns() {
    if (!random_) return columns_;
    const Index count = size_of(columns_);
    const Index half = (count + 1) / 2;
    for (Index k = 0; k < half; ++k) std::swap(columns_[k], columns_[k + below(count - k)]);
    return all_columns().first(half);
  }

 private:
  bool random_;
  std::uint64_t state_;
  std::vector<Index> columns_;
};

}  // namespace barynet::sigma_pi
