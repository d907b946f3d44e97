#pragma once

#include <algorithm>
#include <limits>
#include <optional>
#include <span>

#include "barynet/core/buffer.hpp"
#include "barynet/sigma_pi/rings.hpp"

namespace barynet::sigma_pi {

/// The function that turns a neuron's sums into its output, with what learning needs to know:
///  - `right(s, y)`: the sums give y and need no correction;
///  - `solve(s, p, y)`: a w such that adding p·w to sum `sum_for(y)` gives y, if there is one;
///  - `signal(u, k)`: what later neurons see of the output u, one signal for each sum. Feeding
///    signal k to sum k must give u again: that is the paper's sp₀. `signals_are_flags` promises
///    that they are 0 or 1;
///  - `saturated(p·w)`: corrections have grown so large that a fresh neuron should take over.
template <class O>
concept Output = Ring<decltype(O::ring)> &&
    requires(const O out, typename O::Value a, std::span<const typename O::Value> sums) {
  { out(sums) } -> std::same_as<typename O::Value>;
  { out.sums() } -> std::same_as<Index>;
  { out.sum_for(a) } -> std::same_as<Index>;
  { out.right(sums, a) } -> std::same_as<bool>;
  { out.solve(sums, a, a) } -> std::same_as<std::optional<typename O::Value>>;
  { out.signal(a, Index{}) } -> std::same_as<typename O::Value>;
  { out.saturated(a) } -> std::same_as<bool>;
  { O::signals_are_flags } -> std::convertible_to<bool>;
};

/// Weights that must outvote earlier ones can double from product to product. Below this size,
/// 2¹⁷ of them still add up exactly.
inline constexpr double largest_correction = 0x1p36;

/// out(s) = s
template <Ring R>
struct Identity {
  using Value = typename R::Value;
  static constexpr bool signals_are_flags = false;
  R ring;

  Value operator()(std::span<const Value> s) const { return s[0]; }
  static Index sums() { return 1; }
  static Index sum_for(Value /*y*/) { return 0; }
  static Value signal(Value u, Index /*k*/) { return u; }
  static bool saturated(Value /*correction*/) { return false; }
  [[nodiscard]] bool right(std::span<const Value> s, Value y) const { return ring.same(s[0], y); }
  [[nodiscard]] std::optional<Value> solve(std::span<const Value> s, Value p, Value y) const {
    const auto w = ring.quotient(ring.subtract(y, s[0]), p);
    return w && ring.close(ring.add(s[0], ring.multiply(p, *w)), y) ? w : std::nullopt;
  }
};

/// out(s) = 1 where s > 0, else 0
template <OrderedRing R>
struct Threshold {
  using Value = typename R::Value;
  static constexpr bool signals_are_flags = true;
  R ring;

  Value operator()(std::span<const Value> s) const { return s[0] > 0 ? Value{1} : Value{}; }
  static Index sums() { return 1; }
  static Index sum_for(Value /*y*/) { return 0; }
  static Value signal(Value u, Index /*k*/) { return u; }
  static bool saturated(Value correction) { return std::abs(correction) > largest_correction; }
  [[nodiscard]] bool right(std::span<const Value> s, Value y) const { return (*this)(s) == y; }
  [[nodiscard]] std::optional<Value> solve(std::span<const Value> s, Value p, Value y) const {
    const Value w = y == Value{} ? -ring.reach(s[0], p) : ring.reach(ring.subtract(1, s[0]), p);
    const Value sum = ring.add(s[0], ring.multiply(p, w));
    return right({&sum, 1}, y) ? std::optional(w) : std::nullopt;
  }
};

/// One sum for each class; the output is the number of the largest, from 0.
template <OrderedRing R>
struct Largest {
  using Value = typename R::Value;
  static constexpr bool signals_are_flags = true;
  R ring;
  Index classes = 2;

  Value operator()(std::span<const Value> s) const {
    return static_cast<Value>(std::ranges::max_element(s) - s.begin());
  }
  [[nodiscard]] Index sums() const { return classes; }
  static Index sum_for(Value y) { return static_cast<Index>(y); }
  static Value signal(Value u, Index k) { return sum_for(u) == k ? Value{1} : Value{}; }
  static bool saturated(Value correction) { return correction > largest_correction; }
  /// A tie is not right, so that no class gains from its place in the list.
  static bool right(std::span<const Value> s, Value y) { return s[sum_for(y)] > rival(s, y); }
  [[nodiscard]] std::optional<Value> solve(std::span<const Value> s, Value p, Value y) const {
    const Value own = s[sum_for(y)];
    const Value w = ring.reach(ring.add(ring.subtract(rival(s, y), own), 1), p);
    return ring.add(own, ring.multiply(p, w)) > rival(s, y) ? std::optional(w) : std::nullopt;
  }

  /// The largest of the other sums. A lone class competes with zero.
  static Value rival(std::span<const Value> s, Value y) {
    Value largest = s.size() > 1 ? std::numeric_limits<Value>::lowest() : Value{};
    for (Index k = 0; k < size_of(s); ++k) {
      if (k != sum_for(y)) largest = std::max(largest, s[k]);
    }
    return largest;
  }
};

}  // namespace barynet::sigma_pi
