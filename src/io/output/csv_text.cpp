#include "csv_text.hpp"

#include <fmt/compile.h>

#include <bit>
#include <cmath>

#include "barynet/io/text.hpp"

namespace barynet {
namespace {

constexpr Index longest_number = 32;

template <class Text>
void append_text_cell(std::string_view cell, Text& text) {
  // An apostrophe keeps a spreadsheet from running the cell as a formula.
  const bool formula =
      cell.size() > 1 && std::string_view("=+-@").find(cell[0]) != cell.npos && !parse_number(cell);
  const bool quoted = cell.find_first_of(",;|\"\t\r\n") != cell.npos || cell.starts_with('#');
  if (quoted) text.push_back('"');
  if (formula) text.push_back('\'');
  for (const char c : cell) {
    if (c == '"') text.push_back('"');
    text.push_back(c);
  }
  if (quoted) text.push_back('"');
}

template <class Number>
char* print_number(Number number, char* place) {
  if constexpr (std::is_floating_point_v<Number>) {
    if (std::isnan(number)) return std::copy_n("NaN", 3, place);
    // Flags and counts print the same as integers, and several times faster. Not so −0.
    if (std::abs(number) < 1e15) {
      const auto whole = static_cast<Index>(number);
      if (std::bit_cast<Index>(static_cast<double>(whole)) == std::bit_cast<Index>(number)) {
        return print_number(whole, place);
      }
    }
  }
  return fmt::format_to(place, FMT_COMPILE("{}"), number);
}

// Appends `count` numbers, each with a comma after it.
template <class Number>
void append_number_cells(const Number* numbers, Index count, Buffer<char>& text) {
  const Index start = size_of(text);
  text.resize(start + count * longest_number);
  char* end = text.data() + start;
  for (Index j = 0; j < count; ++j) {
    end = print_number(numbers[j], end);
    *end++ = ',';
  }
  text.resize(end - text.data());
}

}  // namespace

std::string csv_header(std::span<const Field> fields) {
  std::string line;
  for (const Field& field : fields) {
    for (const std::string& name : field.columns) {
      append_text_cell(name, line);
      line += ',';
    }
  }
  if (!line.empty()) line.pop_back();
  return line;
}

void append_csv_rows(std::span<const Field> fields, std::span<const FieldRows> batch, Rows rows,
                     Buffer<char>& text) {
  for (Index i = rows.first; i < rows.first + rows.count; ++i) {
    for (std::size_t f = 0; f < fields.size(); ++f) {
      const Index count = size_of(fields[f].columns);
      if (count == 0) continue;
      const auto& [data, first] = batch[f];
      if (const auto* reals = std::get_if<MatrixView>(&data)) {
        append_number_cells(reals->row(i).data() + first, count, text);
      } else if (const auto* bytes = std::get_if<std::span<const std::uint8_t>>(&data)) {
        append_number_cells(bytes->data() + i * count, count, text);
      } else if (const auto* integers = std::get_if<std::span<const Index>>(&data)) {
        append_number_cells(integers->data() + i * count, count, text);
      } else {
        for (Index j = first; j < first + count; ++j) {
          append_text_cell((*std::get<const TextCells*>(data))(i, j), text);
          text.push_back(',');
        }
      }
    }
    text.back() = '\n';
  }
}

}  // namespace barynet
