// Tells the column numbers that pandas writes for a header, such as 0,1, from a first row of data.

#include <algorithm>
#include <functional>

#include "dialect.hpp"

namespace barynet {
namespace {

bool is_bare_integer(std::string_view cell) {
  if (cell.starts_with('-')) cell.remove_prefix(1);
  return !cell.empty() && cell.find_first_not_of("0123456789") == std::string_view::npos;
}

bool is_integer_with_decimals(std::string_view cell) {
  const std::size_t mark = cell.find_first_of(".,");
  return mark != std::string_view::npos && is_bare_integer(cell.substr(0, mark)) &&
         cell.find_first_not_of('0', mark + 1) == std::string_view::npos;
}

// How the rows below the first write their whole numbers.
struct IntegerStyle {
  bool bare = false;                 // 1
  bool with_decimals = false;        // 1.0
  bool bare_among_decimals = false;  // 1 and 0.5 in one column, which pandas never writes.
};

IntegerStyle integer_style(const Head& head) {
  IntegerStyle style;
  for (Index j = 0; j < size_of(head.records[0].cells); ++j) {
    bool bare = false;
    bool decimals = false;
    for (const HeadRecord& record : std::span(head.records).subspan(1)) {
      if (j >= size_of(record.cells) || record.kinds[j] != CellKind::number) continue;
      (is_bare_integer(record.cells[j]) ? bare : decimals) = true;
      style.with_decimals = style.with_decimals || is_integer_with_decimals(record.cells[j]);
    }
    style.bare = style.bare || bare;
    style.bare_among_decimals = style.bare_among_decimals || (bare && decimals);
  }
  return style;
}

// Whether the first column moves steadily away from its 0, as in a function's table.
bool runs_from_zero(const Head& head) {
  std::vector<double> column;
  for (const HeadRecord& record : head.records) {
    double value = 0;
    if (read_cell(record.cells[0], {}, value)) column.push_back(value);
  }
  return std::ranges::adjacent_find(column, std::greater_equal()) == column.end() ||
         std::ranges::adjacent_find(column, std::less_equal()) == column.end();
}

}  // namespace

Numbering judge_numbering(const Head& head) {
  if (head.records.empty()) return Numbering::absent;
  const auto& cells = head.records[0].cells;
  const Index first = cells[0].empty() ? 1 : 0;
  for (Index j = first; j < size_of(cells); ++j) {
    if (cells[j] != std::to_string(j - first)) return Numbering::absent;
  }
  if (first == 1) return Numbering::indexed_header;
  const IntegerStyle style = integer_style(head);
  if (head.records.size() == 1 || style.bare_among_decimals) return Numbering::data;
  if (!style.bare && cells.size() >= 3) return Numbering::header;
  const bool fits_the_rows = runs_from_zero(head);
  if (style.with_decimals) return fits_the_rows ? Numbering::likely_header : Numbering::header;
  // Many scattered rows are unlikely to have their only whole numbers in the first.
  const bool stands_out = !style.bare && !fits_the_rows && head.records.size() > 8;
  return stands_out ? Numbering::header : Numbering::undecided;
}

}  // namespace barynet
