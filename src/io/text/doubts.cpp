#include "doubts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "barynet/io/text.hpp"

namespace barynet {
namespace {

constexpr std::array<double, 5> no_data_codes{-999, -9999, -99999, -32767, -32768};

}  // namespace

Doubts::Doubts(const Dialect& dialect, const ReadingOptions& options, Scan scan)
    : dialect_(dialect),
      scan_(std::move(scan)),
      highest_code_(options.missing ? -infinity : std::ranges::max(no_data_codes)),
      beside_commas_(options.beside_decimal_commas && dialect.separator != ','),
      points_in_doubt_((dialect.separator == ';' || beside_commas_) && !dialect.numbers.is_stated &&
                       dialect.numbers.mark == DecimalMark::point) {}

bool Doubts::stands_alone(Index column, double code) const {
  bool alone = true;
  scan_([&](std::span<const std::string_view> cells) {
    double value = 0;
    const bool other = read_cell(cells[column], dialect_.numbers, value) && value != code;
    alone = !(other && std::abs(value) >= -code / 10);
    return alone;
  });
  return alone;
}

// Points may part thousands in a column whose other numbers are whole and under 1000, unless some
// point of the table can only be decimal. Beside decimal commas, it needs no such numbers.
void Doubts::survey_points() {
  const std::size_t width = dialect_.names.size();
  parts_thousands_.assign(width, beside_commas_);
  std::vector<bool> has_plain_thousands(width);
  scan_([&](std::span<const std::string_view> cells) {
    for (std::size_t j = 0; j < width; ++j) {
      double value = 0;
      if (cells[j].find('.') != std::string_view::npos) {
        if (proven_mark(cells[j]) == DecimalMark::point) points_in_doubt_ = false;
      } else if (read_cell(cells[j], dialect_.numbers, value) && !std::isnan(value)) {
        (std::abs(value) < 1000 ? parts_thousands_ : has_plain_thousands)[j] = true;
      }
    }
    return points_in_doubt_.load();
  });
  for (std::size_t j = 0; j < width; ++j) {
    parts_thousands_[j] = parts_thousands_[j] && points_in_doubt_ && !has_plain_thousands[j];
  }
  points_in_doubt_ = std::ranges::count(parts_thousands_, true) > 0;
}

std::string Doubts::objection(Index column, std::string_view cell, double value) {
  if (points_in_doubt_ && cell.find('.') != std::string_view::npos) {
    const std::scoped_lock lock(judging_);
    if (parts_thousands_.empty()) survey_points();
    if (parts_thousands_[column]) return cell_problem(cell, dialect_.numbers, dialect_.for_queries);
  }
  const bool is_code = value <= highest_code_ && std::ranges::count(no_data_codes, value) > 0;
  if (!is_code) return "";
  const std::scoped_lock lock(judging_);
  if (true_values_.contains({column, value})) return "";
  if (stands_alone(column, value)) {
    return fmt::format(
        "{0} looks like a code for no data: give --missing {0} if it is, or else --missing none",
        value);
  }
  true_values_.emplace(column, value);
  return "";
}

}  // namespace barynet
