#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "barynet/core/error.hpp"
#include "covariance.hpp"

namespace barynet {
namespace {

constexpr std::array<std::string_view, 4> family_names{"matern12", "matern32", "matern52",
                                                       "gaussian"};

Error malformed(const std::string& cause) {
  return bad_input(fmt::format(
      "`covariance`: {}. Write it like matern32,sill=2.5,nugget=0.1,lengths=300:100,angles=30",
      cause));
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> parts;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find_first_of(separators, start), text.size());
    parts.push_back(text.substr(start, end - start));
    start = end + 1;
  }
  return parts;
}

std::vector<double> numbers_of(std::string_view key, std::string_view list) {
  std::vector<double> numbers;
  for (const std::string_view word : split(list, ":")) {
    const char* end = word.data() + word.size();
    const auto read = std::from_chars(word.data(), end, numbers.emplace_back());
    if (read.ec != std::errc() || read.ptr != end || !std::isfinite(numbers.back())) {
      throw malformed(fmt::format("'{}' in {} is not a finite number", word, key));
    }
  }
  return numbers;
}

void set_part(Covariance& covariance, std::string_view key, std::string_view list) {
  if (key == "lengths") {
    covariance.lengths = numbers_of(key, list);
    if (std::ranges::min(covariance.lengths) < std::numeric_limits<double>::min())
      throw malformed("lengths must be positive");
  } else if (key == "angles") {
    covariance.angles = numbers_of(key, list);
  } else if (key == "sill" || key == "nugget") {
    const std::vector<double> numbers = numbers_of(key, list);
    if (numbers.size() != 1) throw malformed(fmt::format("{} takes one number", key));
    (key == "sill" ? covariance.sill : covariance.nugget) = numbers[0];
  } else {
    throw malformed(fmt::format("'{}' is none of sill, nugget, lengths and angles", key));
  }
}

}  // namespace

Covariance parse_covariance(std::string_view text) {
  std::vector<std::string_view> parts = split(text, ", \t");
  std::erase(parts, "");
  const auto name = std::ranges::find(family_names, parts.empty() ? "" : parts[0]);
  if (name == family_names.end()) {
    throw malformed(
        fmt::format("'{}' must start with one of {}", text, fmt::join(family_names, ", ")));
  }
  Covariance covariance;
  covariance.family = static_cast<Family>(name - family_names.begin());
  std::vector<std::string_view> keys;
  for (const std::string_view part : std::span(parts).subspan(1)) {
    const std::size_t equals = part.find('=');
    if (equals == std::string_view::npos) throw malformed(fmt::format("'{}' has no name", part));
    const std::string_view key = part.substr(0, equals);
    if (std::ranges::count(keys, key) > 0) throw malformed(fmt::format("{} is given twice", key));
    keys.push_back(key);
    set_part(covariance, key, part.substr(equals + 1));
  }
  if (covariance.sill <= 0) throw malformed("sill must be positive");
  if (covariance.nugget < 0) throw malformed("nugget must not be negative");
  if (covariance.nugget > 1e100 * covariance.sill) throw malformed("nugget dwarfs the sill");
  if (!keys.empty() && covariance.lengths.empty())
    throw malformed("give the lengths too, or only the family to have the rest fitted");
  return covariance;
}

std::string to_text(const Covariance& covariance) {
  std::string text(family_names[static_cast<int>(covariance.family)]);
  if (covariance.lengths.empty()) return text;
  text += fmt::format(",sill={},nugget={},lengths={}", covariance.sill, covariance.nugget,
                      fmt::join(covariance.lengths, ":"));
  if (!covariance.angles.empty())
    text += fmt::format(",angles={}", fmt::join(covariance.angles, ":"));
  return text;
}

void check_covariance(const Covariance& covariance, Index inputs) {
  const Index lengths = size_of(covariance.lengths);
  if (lengths > 1 && lengths != inputs) {
    throw bad_input(fmt::format("`covariance`: {} lengths for {} inputs. Give one, or one for each",
                                lengths, inputs));
  }
  const Index angles = size_of(covariance.angles);
  if (angles > 0 && (inputs > 3 || angles != inputs * (inputs - 1) / 2)) {
    throw bad_input(fmt::format(
        "`covariance`: {} angles for {} inputs. Two inputs take one, three take three, others none",
        angles, inputs));
  }
}

}  // namespace barynet
