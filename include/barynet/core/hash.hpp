#pragma once

#include <bit>
#include <cstdint>
#include <span>

namespace barynet {

/// The SplitMix64 finaliser: consecutive inputs give unrelated outputs.
[[nodiscard]] constexpr std::uint64_t mix(std::uint64_t bits) {
  bits += 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

/// Takes one more coordinate into a hash, with −0 as +0.
[[nodiscard]] inline std::uint64_t hash_with(std::uint64_t hash, double x) {
  return mix(hash ^ std::bit_cast<std::uint64_t>(x + 0.0));
}

/// Depends on the coordinates alone. Choices made by it hold for any row order
/// and rank count.
[[nodiscard]] inline std::uint64_t hash_point(std::span<const double> point) {
  std::uint64_t hash = 0;
  for (const double x : point) hash = hash_with(hash, x);
  return hash;
}

/// A number in [0, 1) from the hash's high bits.
[[nodiscard]] constexpr double unit_interval(std::uint64_t hash) {
  return static_cast<double>(hash >> 11) * 0x1p-53;
}

[[nodiscard]] constexpr double draw_of_hashes(std::uint64_t point, std::uint64_t salt,
                                              std::uint64_t values) {
  return unit_interval(mix(mix(point + salt) ^ values));
}

/// Where a row falls in [0, 1), by its contents alone. Every subsample is the rows with the lowest
/// draws, and each salt gives unrelated ones. With its values, a much repeated point does not bring
/// all its rows at once.
[[nodiscard]] inline double draw_of(std::span<const double> point, std::uint64_t salt = 0,
                                    std::span<const double> values = {}) {
  return draw_of_hashes(hash_point(point), salt, hash_point(values));
}

}  // namespace barynet
