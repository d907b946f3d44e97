#pragma once

#include <array>

namespace barynet {

/// A number and its gradient with respect to a query of up to three coordinates.
struct Dual {
  Dual(double number = 0) : value(number) {}  // NOLINT(google-explicit-constructor)

  double value;
  std::array<double, 3> gradient{};

  /// A function of two numbers, from its value and its partial derivatives.
  static Dual chain(double value, const Dual& a, double by_a, const Dual& b, double by_b) {
    Dual result(value);
    for (int j = 0; j < 3; ++j) result.gradient[j] = by_a * a.gradient[j] + by_b * b.gradient[j];
    return result;
  }
  friend Dual operator+(const Dual& a, const Dual& b) {
    return chain(a.value + b.value, a, 1, b, 1);
  }
  friend Dual operator-(const Dual& a, const Dual& b) {
    return chain(a.value - b.value, a, 1, b, -1);
  }
  friend Dual operator*(const Dual& a, const Dual& b) {
    return chain(a.value * b.value, a, b.value, b, a.value);
  }
  friend Dual operator/(const Dual& a, const Dual& b) {
    const double ratio = a.value / b.value;
    return chain(ratio, a, 1 / b.value, b, -ratio / b.value);
  }
  Dual& operator+=(const Dual& other) { return *this = *this + other; }
};

[[nodiscard]] inline double value_of(double number) { return number; }
[[nodiscard]] inline double value_of(const Dual& number) { return number.value; }

/// 1 up to `full`, falling smoothly to 0 at `gone`. NaN gives 0.
template <class Number>
[[nodiscard]] Number fade(const Number& x, double full, double gone) {
  if (value_of(x) <= full) return 1;
  if (!(value_of(x) < gone)) return 0;
  const Number part = (x - full) / (gone - full);
  return 1 - part * part * (3 - 2 * part);
}

}  // namespace barynet
