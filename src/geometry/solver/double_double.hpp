#pragma once

#include <cmath>
#include <compare>

namespace barynet {

/// A number with about 104 bits, as the unevaluated sum of two doubles (Dekker's arithmetic).
/// Compile its users with -ffp-contract=off.
class DoubleDouble {
 public:
  DoubleDouble() = default;
  DoubleDouble(double value) : high_(value) {}  // NOLINT(google-explicit-constructor)
  explicit operator double() const { return high_; }

  friend auto operator<=>(const DoubleDouble&, const DoubleDouble&) = default;
  friend DoubleDouble operator-(DoubleDouble a) { return {-a.high_, -a.low_}; }

  friend DoubleDouble operator+(DoubleDouble a, DoubleDouble b) {
    const double sum = a.high_ + b.high_;
    const double from_b = sum - a.high_;
    const double error = (a.high_ - (sum - from_b)) + (b.high_ - from_b);
    return normalised(sum, error + (a.low_ + b.low_));
  }
  friend DoubleDouble operator-(DoubleDouble a, DoubleDouble b) { return a + -b; }

  friend DoubleDouble operator*(DoubleDouble a, DoubleDouble b) {
    const double product = a.high_ * b.high_;
    const double error = std::fma(a.high_, b.high_, -product);
    return normalised(product, error + (a.high_ * b.low_ + a.low_ * b.high_));
  }

  friend DoubleDouble operator/(DoubleDouble a, DoubleDouble b) {
    const double quotient = a.high_ / b.high_;
    return normalised(quotient, (a - b * quotient).high_ / b.high_);
  }

  friend DoubleDouble sqrt(DoubleDouble a) {
    const double root = std::sqrt(a.high_);
    if (!(root > 0)) return root;
    return normalised(root, (a - DoubleDouble(root) * root).high_ / (2 * root));
  }

  DoubleDouble& operator+=(DoubleDouble b) { return *this = *this + b; }
  DoubleDouble& operator-=(DoubleDouble b) { return *this = *this - b; }
  DoubleDouble& operator*=(DoubleDouble b) { return *this = *this * b; }

 private:
  DoubleDouble(double high, double low) : high_(high), low_(low) {}
  static DoubleDouble normalised(double large, double small) {
    const double sum = large + small;
    return {sum, small - (sum - large)};
  }

  double high_ = 0;
  double low_ = 0;
};

}  // namespace barynet
