#include "cells.hpp"

#include <fast_float/fast_float.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "barynet/core/matrix.hpp"
#include "barynet/io/text.hpp"
#include "dates.hpp"

namespace barynet {
namespace {

constexpr std::string_view typographic_minus = "\u2212";

bool parse_whole(std::string_view text, DecimalMark mark, double& value) {
  const char* end = text.data() + text.size();
  const fast_float::parse_options format(fast_float::chars_format::general,
                                         static_cast<char>(mark));
  return !text.empty() &&
         fast_float::from_chars_advanced(text.data(), end, value, format).ptr == end;
}

// Reads the spellings of Fortran and of word processors too.
bool parse_any_spelling(std::string_view cell, DecimalMark mark, double& value) {
  std::string plain(cell);
  if (plain.starts_with(typographic_minus)) {
    plain.replace(0, typographic_minus.size(), 1, '-');
  } else if (plain.starts_with('+') && !plain.starts_with("+-")) {
    plain.erase(0, 1);
  }
  std::ranges::replace_if(
      plain, [](char c) { return c == 'd' || c == 'D'; }, 'e');
  return parse_whole(plain, mark, value) && std::isfinite(value);
}

std::size_t take_digits(std::string_view& text) {
  const std::size_t count = std::min(text.find_first_not_of("0123456789"), text.size());
  text.remove_prefix(count);
  return count;
}

bool take_one_of(std::string_view& text, std::initializer_list<std::string_view> prefixes) {
  for (const std::string_view prefix : prefixes) {
    if (!text.starts_with(prefix)) continue;
    text.remove_prefix(prefix.size());
    return true;
  }
  return false;
}

// As in 1,234: the mark could also part thousands.
bool could_part_thousands(std::string_view cell) {
  take_one_of(cell, {"-", "+", typographic_minus});
  if (cell.starts_with('0')) return false;
  const std::size_t leading = take_digits(cell);
  return leading >= 1 && leading <= 3 && take_one_of(cell, {",", "."}) && take_digits(cell) == 3 &&
         cell.empty();
}

// Digits with a currency, grouped thousands, an accountant's sign or a short unit.
bool is_dressed_number(std::string_view cell) {
  take_one_of(cell, {"(", "-", "+", typographic_minus, "<", ">", "~"});
  take_one_of(cell, {"$", "€", "£"});
  if (take_digits(cell) == 0) return false;
  for (std::string_view rest = cell;
       take_one_of(rest, {",", ".", "'", " ", "\u00a0", "\u202f"}) && take_digits(rest) == 3;) {
    cell = rest;
  }
  if (take_one_of(cell, {",", "."}) && take_digits(cell) == 0) return false;
  if (take_one_of(cell, {" ", "\u00a0"})) {
    return cell.size() <= 5 && cell.find_first_of("0123456789 ,;") == std::string_view::npos;
  }
  take_one_of(cell, {")", "-", "%", "°"});
  return cell.empty();
}

DecimalMark other_mark(DecimalMark mark) {
  return mark == DecimalMark::point ? DecimalMark::comma : DecimalMark::point;
}

// Empty unless the separator stands before whole groups of three digits alone.
std::string without_thousands(std::string_view cell, char separator) {
  std::string_view rest = cell;
  take_one_of(rest, {"-", "+", typographic_minus});
  if (rest.starts_with('0')) return "";
  const std::size_t leading = take_digits(rest);
  if (leading < 1 || leading > 3) return "";
  while (take_one_of(rest, {{&separator, 1}})) {
    if (take_digits(rest) != 3) return "";
  }
  if (rest.find(separator) != std::string_view::npos) return "";
  std::string plain(cell);
  std::erase(plain, separator);
  return plain;
}

bool read_unusual_cell(std::string_view cell, NumberStyle style, double& value) {
  if (parse_any_spelling(cell, style.mark, value)) return true;
  const DecimalMark other = other_mark(style.mark);
  if (style.is_stated
          ? parse_any_spelling(without_thousands(cell, static_cast<char>(other)), style.mark, value)
          : !could_part_thousands(cell) && parse_any_spelling(cell, other, value)) {
    return true;
  }
  value = missing;
  return is_missing_cell(cell);
}

bool is_infinite_cell(std::string_view cell) {
  take_one_of(cell, {"+"});
  double value = 0;
  return parse_whole(cell, DecimalMark::point, value) && std::isinf(value);
}

}  // namespace

bool is_missing_cell(std::string_view cell) {
  constexpr std::array<std::string_view, 10> words = {"",     "na",   "nan",  "-nan", "n/a",
                                                      "#n/a", "<na>", "null", "none", "?"};
  return cell.size() <= 4 && std::ranges::find(words, lowercase(cell)) != words.end();
}

bool read_cell(std::string_view cell, NumberStyle style, double& value) {
  return (parse_whole(cell, style.mark, value) && std::isfinite(value)) ||
         read_unusual_cell(cell, style, value);
}

std::optional<double> parse_number(std::string_view text) {
  double value = 0;
  if (!parse_any_spelling(trimmed(text), DecimalMark::point, value)) return std::nullopt;
  return value;
}

std::string text_option(std::string_view name, std::string_view value, bool for_queries) {
  return fmt::format("--{} {}{}", name, for_queries ? "/" : "", value);
}

std::string cell_problem(std::string_view cell, NumberStyle style, bool in_queries) {
  if (!is_utf8_text(cell)) {
    return fmt::format("{} is not a number, and the text is not UTF-8: name its encoding with {}",
                       in_quotes(cell), text_option("encoding", "NAME", in_queries));
  }
  if (is_infinite_cell(cell)) return in_quotes(cell) + " is not a finite number";
  if (style.is_stated && proven_mark(cell)) {
    return in_quotes(cell) + " has another decimal mark than --decimal says";
  }
  const bool grouped = std::ranges::any_of(std::array{DecimalMark::point, DecimalMark::comma},
                                           [&](DecimalMark mark) {
                                             double value = 0;
                                             return read_cell(cell, {mark, true}, value);
                                           });
  if (grouped && !style.is_stated) {
    return fmt::format("{} could hold decimals or thousands: name the decimal mark with {} or {}",
                       in_quotes(cell), text_option("decimal", "point", in_queries),
                       text_option("decimal", "comma", in_queries));
  }
  return in_quotes(cell) + " is not a number";
}

CellKind classify_cell(std::string_view cell) {
  double value = 0;
  if (read_cell(cell, {DecimalMark::point}, value) ||
      read_cell(cell, {DecimalMark::comma}, value)) {
    return std::isnan(value) ? CellKind::missing : CellKind::number;
  }
  if (parse_iso_time(cell)) return CellKind::time;
  return is_infinite_cell(cell) || is_dressed_number(cell) ? CellKind::spoilt_number
                                                           : CellKind::text;
}

std::optional<DecimalMark> proven_mark(std::string_view cell) {
  const std::size_t place = cell.find_first_of(",.");
  if (place == std::string_view::npos || could_part_thousands(cell)) return std::nullopt;
  const auto mark = static_cast<DecimalMark>(cell[place]);
  double value = 0;
  if (!read_cell(cell, {mark}, value)) return std::nullopt;
  return mark;
}

}  // namespace barynet
