#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <optional>
#include <stdexcept>

namespace barynet::sigma_pi {

/// A ring without zero divisors. `Value{}` is its zero and `Value{1}` its one. `quotient` is empty
/// where none exists. `same` tells that a sum needs no correction, and `close` that a corrected one
/// is acceptable: both are equality unless the arithmetic rounds.
template <class R>
concept Ring = requires(const R ring, typename R::Value a) {
  { ring.add(a, a) } -> std::same_as<typename R::Value>;
  { ring.subtract(a, a) } -> std::same_as<typename R::Value>;
  { ring.multiply(a, a) } -> std::same_as<typename R::Value>;
  { ring.quotient(a, a) } -> std::same_as<std::optional<typename R::Value>>;
  { ring.same(a, a) } -> std::same_as<bool>;
  { ring.close(a, a) } -> std::same_as<bool>;
};

/// `reach(gap, p)` is a smallest w with p·w ≥ gap, for a positive gap.
template <class R>
concept OrderedRing = Ring<R> && requires(const R ring, typename R::Value a) {
  { ring.reach(a, a) } -> std::same_as<typename R::Value>;
};

/// Thrown by a ring in place of a result that it cannot hold.
struct Overflow : std::overflow_error {
  Overflow() : std::overflow_error("the arithmetic overflows") {}
};

/// Integers below 2⁵³ in size. Doubles hold those exactly, so they pass unchanged through files.
struct Integers {
  using Value = double;

  static double checked(double a) {
    if (!(std::abs(a) < 0x1p53)) throw Overflow();
    return a;
  }
  static std::optional<double> element(double a) {
    return a == std::trunc(a) && std::abs(a) < 0x1p53 ? std::optional(a) : std::nullopt;
  }
  static double add(double a, double b) { return checked(a + b); }
  static double subtract(double a, double b) { return checked(a - b); }
  static double multiply(double a, double b) { return checked(a * b); }
  static std::optional<double> quotient(double a, double b) {
    return std::fmod(a, b) == 0 ? std::optional(a / b) : std::nullopt;
  }
  static double reach(double gap, double p) {
    const auto size = static_cast<std::int64_t>(std::abs(p));
    const std::int64_t steps = (static_cast<std::int64_t>(gap) + size - 1) / size;
    return std::copysign(static_cast<double>(steps), p);
  }
  static bool same(double a, double b) { return a == b; }
  static bool close(double a, double b) { return a == b; }
};

/// Doubles. Tolerances follow the sizes of the targets, which are the second operands.
struct Reals {
  using Value = double;
  double largest = 1;
  double smallest = 1;  ///< Of the targets that are not zero

  static double checked(double a) {
    if (!std::isfinite(a)) throw Overflow();
    return a;
  }
  static std::optional<double> element(double a) {
    return std::isfinite(a) ? std::optional(a) : std::nullopt;
  }
  static double add(double a, double b) { return checked(a + b); }
  static double subtract(double a, double b) { return checked(a - b); }
  static double multiply(double a, double b) { return checked(a * b); }
  static std::optional<double> quotient(double a, double b) { return checked(a / b); }
  /// A little more than the quotient, so that rounding cannot leave the gap open.
  static double reach(double gap, double p) { return checked(gap / p * (1 + 0x1p-20)); }
  [[nodiscard]] bool same(double a, double b) const {
    return std::abs(a - b) <= std::min(0x1p-48 * largest, 1e-9 * std::max(std::abs(b), smallest));
  }
  [[nodiscard]] bool close(double a, double b) const { return std::abs(a - b) <= 1e-9 * largest; }
};

/// The integers modulo a prime, as 0 to prime − 1.
class PrimeField {
 public:
  using Value = double;

  /// Throws unless the modulus is a prime below 2³¹.
  explicit PrimeField(std::int64_t prime);

  [[nodiscard]] std::optional<double> element(double a) const {
    return Integers::element(a) ? std::optional(reduced(whole(a))) : std::nullopt;
  }
  [[nodiscard]] double add(double a, double b) const { return reduced(whole(a) + whole(b)); }
  [[nodiscard]] double subtract(double a, double b) const { return reduced(whole(a) - whole(b)); }
  [[nodiscard]] double multiply(double a, double b) const { return reduced(whole(a) * whole(b)); }
  [[nodiscard]] std::optional<double> quotient(double a, double b) const;
  static bool same(double a, double b) { return a == b; }
  static bool close(double a, double b) { return a == b; }

 private:
  static std::int64_t whole(double a) { return static_cast<std::int64_t>(a); }
  [[nodiscard]] double reduced(std::int64_t a) const {
    return static_cast<double>((a % prime_ + prime_) % prime_);
  }

  std::int64_t prime_;
};

}  // namespace barynet::sigma_pi
