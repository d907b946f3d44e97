#pragma once

#include <algorithm>

namespace barynet {

/// How much of a patch's correction to the linear interpolant is kept. A patch that reaches across
/// a gap magnifies whatever its polynomial does not explain, and no rule on the points alone can
/// tell when that matters. The constants were chosen on two dozen smooth, rough, noisy and gappy
/// sets: doubling the strictness costs coarse smooth samples up to half of their gain, and halving
/// it lets ship tracks err a sixth more than at degree 1.
class Limiter {
 public:
  /// Smoother patches are left exactly as they are, and need not find their magnification.
  static constexpr double least_roughness = 0.004;

  Limiter(double roughness, double magnification)
      : per_magnification_(strictness * std::max(0.0, roughness - least_roughness)),
        risk_(per_magnification_ * std::max(0.0, magnification - linear_magnification)) {}

  [[nodiscard]] double share() const { return 1 / (1 + risk_ * risk_ * risk_ * risk_); }
  /// The share's derivative with respect to the magnification.
  [[nodiscard]] double rate() const {
    return -4 * risk_ * risk_ * risk_ * per_magnification_ * share() * share();
  }

 private:
  static constexpr double strictness = 12;
  /// About what the linear interpolant has in the middle of a triangle.
  static constexpr double linear_magnification = 0.6;

  double per_magnification_;
  double risk_;
};

}  // namespace barynet
