#pragma once

#include <array>
#include <charconv>

namespace barynet {

/// The number that `x` reads as, once printed with this many significant digits.
[[nodiscard]] inline double rounded_to_digits(double x, int digits) {
  std::array<char, 32> text{};
  const auto printed =
      std::to_chars(text.begin(), text.end(), x, std::chars_format::general, digits);
  std::from_chars(text.data(), printed.ptr, x);
  return x;
}

}  // namespace barynet
