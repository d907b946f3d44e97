#include "barynet/sigma_pi/rings.hpp"

#include <fmt/core.h>

#include "barynet/core/error.hpp"

namespace barynet::sigma_pi {

PrimeField::PrimeField(std::int64_t prime) : prime_(prime) {
  bool valid = prime >= 2 && prime < (std::int64_t{1} << 31);
  for (std::int64_t divisor = 2; valid && divisor * divisor <= prime; ++divisor) {
    valid = prime % divisor != 0;
  }
  if (!valid) throw bad_input(fmt::format("the modulus {} is not a prime below 2^31", prime));
}

std::optional<double> PrimeField::quotient(double a, double b) const {
  // By Fermat's little theorem, 1 / b = b^(prime − 2).
  for (std::int64_t power = prime_ - 2; power > 0; power /= 2) {
    if (power % 2 != 0) a = multiply(a, b);
    b = multiply(b, b);
  }
  return a;
}

}  // namespace barynet::sigma_pi
