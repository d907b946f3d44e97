#include "barynet/io/option_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "barynet/core/error.hpp"
#include "barynet/io/text.hpp"

namespace barynet {
namespace {

std::optional<Index> parse_whole(std::string_view text) {
  Index whole = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), whole);
  if (error == std::errc{} && end == text.end()) return whole;
  // 1e6 is a count, but 10.000 may have meant ten thousand.
  if (text.find_first_of("eE") == std::string_view::npos) return std::nullopt;
  const auto real = parse_number(text);
  if (!real || *real != std::floor(*real) || std::abs(*real) >= 0x1p63) return std::nullopt;
  return static_cast<Index>(*real);
}

}  // namespace

Index whole_number_in(std::string_view text) {
  if (const auto whole = parse_whole(text)) return *whole;
  throw bad_input(in_quotes(text) + " is not a whole number");
}

Index whole_number_in(std::string_view text, Index least, Index most) {
  if (const auto whole = parse_whole(text); whole && *whole >= least && *whole <= most) {
    return *whole;
  }
  throw bad_input(
      fmt::format("{} is not a whole number from {} to {}", in_quotes(text), least, most));
}

double number_in(std::string_view text) {
  if (const auto value = parse_number(text)) return *value;
  throw bad_input(in_quotes(text) + " is not a number");
}

double positive_number_in(std::string_view text) {
  if (const double value = number_in(text); value > 0) return value;
  throw bad_input(in_quotes(text) + " must be above 0");
}

std::vector<std::string> list_in(std::string_view text) {
  std::vector<std::string> parts = split(text, ',');
  if (std::ranges::count(parts, "") > 0) throw bad_input("the list has an empty entry");
  return parts;
}

Index position_among(std::string_view text, std::span<const std::string> names) {
  const auto found = std::ranges::find(names, lowercase(text));
  if (found != names.end()) return found - names.begin();
  throw bad_input(fmt::format("{} is not one of {}", in_quotes(text), listed(names)));
}

}  // namespace barynet
