#pragma once

#include <cmath>
#include <vector>

namespace barynet {

// Compile the users of these with -ffp-contract=off.

struct Rounded {
  double value;
  double error;
};

inline Rounded exact_sum(double a, double b) {
  const double sum = a + b;
  const double from_b = sum - a;
  return {sum, (a - (sum - from_b)) + (b - from_b)};
}

inline Rounded exact_product(double a, double b) {
  const double product = a * b;
  return {product, std::fma(a, b, -product)};
}

/// An exact number, as a sum of doubles that share no bits, smallest first (Shewchuk's expansion).
class Expansion {
 public:
  explicit Expansion(double value = 0) { add(value); }

  [[nodiscard]] int sign() const { return parts_.empty() ? 0 : parts_.back() > 0 ? 1 : -1; }

  friend Expansion operator+(Expansion a, const Expansion& b) {
    for (const double part : b.parts_) a.add(part);
    return a;
  }
  friend Expansion operator-(Expansion a, const Expansion& b) {
    for (const double part : b.parts_) a.add(-part);
    return a;
  }
  friend Expansion operator*(const Expansion& a, const Expansion& b) {
    Expansion sum;
    for (const double x : a.parts_) {
      for (const double y : b.parts_) {
        const auto [value, error] = exact_product(x, y);
        sum.add(error);
        sum.add(value);
      }
    }
    return sum;
  }

 private:
  void add(double carry) {
    if (carry == 0) return;
    std::size_t kept = 0;
    for (const double part : parts_) {
      const auto [value, error] = exact_sum(carry, part);
      if (error != 0) parts_[kept++] = error;
      carry = value;
    }
    parts_.resize(kept);
    if (carry != 0) parts_.push_back(carry);
  }

  std::vector<double> parts_;
};

}  // namespace barynet
