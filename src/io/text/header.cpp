// Tells a text table's header from the titles above it and the rows below.

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "barynet/io/text.hpp"
#include "dialect.hpp"

namespace barynet {
namespace {

Index filled_width(const std::vector<std::string>& cells) {
  Index width = size_of(cells);
  while (width > 0 && cells[width - 1].empty()) --width;
  return width;
}

// The columns in which the body has numbers and no text.
std::vector<Index> number_columns(const Head& head, std::span<const HeadRecord> body) {
  std::vector<Index> columns;
  for (Index j = 0; j < head.cell_count; ++j) {
    bool number = false;
    bool text = false;
    for (const HeadRecord& record : body) {
      if (size_of(record.cells) != head.cell_count) continue;
      text = text || record.kinds[j] == CellKind::text;
      number = number || record.kinds[j] != CellKind::missing;
    }
    if (number && !text) columns.push_back(j);
  }
  return columns;
}

bool is_whole_number(const std::string& cell) {
  return !cell.empty() && cell.find_first_not_of("0123456789") == std::string::npos;
}

bool takes_numbering_as_header(Numbering numbering, const std::string& path, ReadingHints hints) {
  if (numbering == Numbering::likely_header && hints.queries && !hints.numbered_header) {
    throw bad_input(
        path +
        ": the first row could be a query or pandas' column numbers: give "
        "--header-line /0 or write its 0 as 0.0 if it is a query, or else give --header-line /1");
  }
  if (numbering == Numbering::undecided) return hints.numbered_header;
  return numbering != Numbering::absent && numbering != Numbering::data;
}

enum class LineKind { title, names, units, numbers, sparse_numbers };

LineKind classify_line(const HeadRecord& record, const std::vector<Index>& columns) {
  Index texts = 0;
  Index numbers = 0;
  Index bracketed = 0;
  bool numbers_are_whole = true;
  std::set<std::string> distinct;
  for (const Index j : columns) {
    if (j >= size_of(record.cells) || record.cells[j].empty()) continue;
    const std::string& cell = record.cells[j];
    distinct.insert(cell);
    if (record.kinds[j] == CellKind::text) {
      ++texts;
      bracketed += cell[0] == '(' || cell[0] == '[' ? 1 : 0;
    } else if (record.kinds[j] != CellKind::missing) {
      ++numbers;
      numbers_are_whole = numbers_are_whole && is_whole_number(cell);
    }
  }
  const Index all = size_of(columns);
  if (texts == 0) {
    if (distinct.empty()) return LineKind::title;
    return numbers == all ? LineKind::numbers : LineKind::sparse_numbers;
  }
  // The first column may be an unnamed index, and one such as Na reads as missing.
  const Index unnamed = columns[0] == 0 && record.cells[0].empty() ? 1 : 0;
  if (numbers == 0 && (bracketed == texts || size_of(distinct) < texts)) return LineKind::units;
  // Names may be years or wavelengths, after a first name that is not.
  const bool named =
      texts > numbers || (numbers_are_whole && record.kinds[columns[unnamed]] == CellKind::text);
  if (named && size_of(distinct) + unnamed == all) return LineKind::names;
  return numbers >= texts ? LineKind::sparse_numbers : LineKind::title;
}

// Of two lines that could be the header, whether the lower one is. If not, it is a row.
bool displaces_header(const HeadRecord& lower, const HeadRecord& upper,
                      const std::vector<Index>& columns) {
  const auto is_text = [&](Index j) { return lower.kinds[j] == CellKind::text; };
  const Index width = filled_width(lower.cells);
  return std::ranges::all_of(columns, [&](Index j) { return j < width && is_text(j); }) &&
         (size_of(columns) == width || lower.start.line > upper.next.line ||
          filled_width(upper.cells) < width);
}

// Of the line below the header. Units may be blank where a column has none, as dates have not.
bool holds_units(const HeadRecord& record, const std::vector<Index>& columns) {
  const LineKind kind = classify_line(record, columns);
  if (kind == LineKind::units) return true;
  if (kind != LineKind::title && !record.cells[0].empty()) return false;
  return std::ranges::count(record.kinds, CellKind::number) == 0 &&
         std::ranges::count_if(columns, [&](Index j) {
           return j < size_of(record.kinds) && record.kinds[j] == CellKind::text;
         }) >= 2;
}

// "Survey of wells" is a title, even over three columns.
bool is_phrase(const HeadRecord& line) {
  return std::ranges::any_of(line.cells, [](const std::string& cell) {
    return cell == "of" || cell == "the" || cell == "for" || cell == "from" || cell == "and";
  });
}

struct HeaderPlace {
  std::optional<Index> header;
  Index first_row = 0;
};

HeaderPlace place_header(const Head& head) {
  const auto& records = head.records;
  std::vector<Index> columns = number_columns(head, head.body());
  // In a short file the body reaches up to the header.
  if (columns.empty() && std::ranges::count(records.back().kinds, CellKind::text) == 0) {
    columns = number_columns(head, head.body().last(1));
  }
  if (columns.empty()) {
    const auto full = std::ranges::find_if(records, [&](const HeadRecord& record) {
      return filled_width(record.cells) >= std::min<Index>(2, head.cell_count) &&
             size_of(record.cells) >= head.cell_count - 1;
    });
    const Index header = full == records.end() ? 0 : full - records.begin();
    return {header, header + 1};
  }

  std::optional<Index> header;
  std::optional<Index> first_sparse;
  std::vector<LineKind> kinds;
  for (const HeadRecord& record : records) {
    const Index i = size_of(kinds);
    const LineKind kind = kinds.emplace_back(classify_line(record, columns));
    if (kind == LineKind::numbers || (kind == LineKind::sparse_numbers && header)) break;
    if (kind == LineKind::sparse_numbers && !first_sparse) first_sparse = i;
    // Under blanks a title splits into words, but seldom into the right number of them.
    const bool fits = head.separator != blanks || size_of(record.cells) == head.cell_count;
    if (fits && kind == LineKind::names && header &&
        !displaces_header(record, records[*header], columns))
      break;
    if (fits && (kind == LineKind::names || (kind == LineKind::units && !header))) header = i;
  }
  if (header) {
    const bool units = *header + 1 < size_of(kinds) && holds_units(records[*header + 1], columns);
    return {header, *header + (units ? 2 : 1)};
  }
  const Index first_row = first_sparse.value_or(size_of(kinds) - 1);
  if (first_row == 0) return {};
  // Names that do not fit the rows must give an error, and not pass for a title.
  const HeadRecord& above = records[first_row - 1];
  const auto names = std::ranges::count(above.kinds, CellKind::text);
  const bool plain = head.separator != blanks || above.text.starts_with('"');
  if (plain && names >= 2 && std::ranges::count(above.kinds, CellKind::number) == 0) {
    return {first_row - 1, first_row};
  }
  return {std::nullopt, first_row};
}

// A header on a line of comment is left to `names_in_comment`.
HeaderPlace place_stated_header(const Head& head, Index line) {
  if (head.records[0].start.line != line) return {};
  const std::vector<Index> columns = number_columns(head, head.body());
  const bool units =
      head.records.size() > 1 && !columns.empty() && holds_units(head.records[1], columns);
  return {0, units ? 2 : 1};
}

// NumPy writes its header as a comment, with whatever separator the user typed.
std::vector<std::string> names_in_comment(const Head& head, Index before, Index width) {
  for (auto comment = head.comments.rbegin(); comment != head.comments.rend(); ++comment) {
    std::string_view text = trimmed(comment->text);
    if (comment->start.offset >= before || text.starts_with('>')) continue;
    text.remove_prefix(std::min(text.find_first_not_of('#'), text.size()));
    for (const char separator : {head.separator, ',', blanks, '\t'}) {
      CellSplitter splitter(separator);
      if (!splitter.split(trimmed(text)) || text.find('\0') != text.npos) continue;
      std::vector<std::string> names(splitter.cells().begin(), splitter.cells().end());
      names.resize(filled_width(names));
      if (width > 0 && size_of(names) != width) continue;
      if (width == 0 && names.size() < 2) continue;
      const auto is_text = [](const auto& name) { return classify_cell(name) == CellKind::text; };
      if (std::ranges::all_of(names, is_text)) return names;
    }
    if (text.find_first_not_of(" -=") != std::string_view::npos) break;  // Else a rule.
  }
  return {};
}

// R's write.table gives the column of row names no cell in the header.
bool lacks_index_name(const HeadRecord& header, std::span<const HeadRecord> rows, Index width) {
  if (size_of(header.cells) != width - 1) return false;
  Index number = 0;
  return std::ranges::all_of(rows, [&](const HeadRecord& row) {
    return row.cells[0] == std::to_string(++number) || row.text.starts_with('"');
  });
}

Index width_of(const Head& head, std::span<const HeadRecord> rows) {
  Index width = 0;
  for (const HeadRecord& row : rows) {
    if (size_of(row.cells) == head.cell_count) width = std::max(width, filled_width(row.cells));
  }
  return width;
}

// A header is often typed with spaces over rows that a program parted by tabs, or the reverse. If
// no line names the columns as it is, this splits such a header afresh, and any units below it.
void mend_blanks(Head& head, std::optional<Index> header_line) {
  if (head.separator != blanks && head.separator != '\t') return;
  const auto [header, first_row] =
      header_line ? place_stated_header(head, *header_line) : place_header(head);
  const auto rows = std::span(head.records).subspan(first_row);
  const Index width = width_of(head, rows);
  if (header && (filled_width(head.records[*header].cells) == width ||
                 lacks_index_name(head.records[*header], rows, width)))
    return;
  if (header_line) {
    if (header) fit_at_blanks(head, width, head.records[0]);
    return;
  }
  const std::vector<Index> columns = number_columns(head, rows);
  for (Index i = first_row - 1; i >= std::max<Index>(0, first_row - 2) && !columns.empty(); --i) {
    HeadRecord line = head.records[i];
    fit_at_blanks(head, width, line);
    const LineKind kind = classify_line(line, columns);
    if (is_phrase(line) || (kind != LineKind::names && kind != LineKind::units)) return;
    head.records[i] = std::move(line);
    if (kind == LineKind::names) return;
  }
}

void read_names(const HeadRecord& header, const std::string& path, Dialect& dialect) {
  for (const std::string& cell : header.cells) {
    const auto fault = [&](const std::string& problem) {
      return bad_input(fmt::format("{}, line {}, column {}: {}", path, header.start.line,
                                   dialect.names.size() + 1, problem));
    };
    if (cell.find('\0') != cell.npos) throw fault("the name holds a zero byte");
    if (!header.well_quoted && &cell == &header.cells.back()) throw fault("a quote is unpaired");
    // The apostrophe that keeps a spreadsheet from taking a name for a formula is no part of it.
    const bool guarded = cell.size() > 1 && cell[0] == '\'' && cell.find_first_of("=+-@") == 1;
    dialect.names.push_back(cell.substr(guarded ? 1 : 0));
  }
  dialect.names.resize(filled_width(dialect.names));
  dialect.naming = Naming::header;
}

}  // namespace

void find_header(Head head, const std::string& path, ReadingHints hints,
                 std::optional<Index> header_line, Dialect& dialect) {
  if (head.records.empty()) {
    if (!head.comments.empty()) {
      dialect.data = head.comments.back().next;
      dialect.names = names_in_comment(head, dialect.data.offset, 0);
      dialect.naming = Naming::comment;
    }
    if (dialect.names.empty()) throw bad_input(path + " is empty: it has no header and no rows");
    return;
  }
  mend_blanks(head, header_line);
  if (!header_line) dialect.numbering = judge_numbering(head);
  const auto [header, first_row] = header_line ? place_stated_header(head, *header_line)
                                   : takes_numbering_as_header(dialect.numbering, path, hints)
                                       ? HeaderPlace{0, 1}
                                       : place_header(head);
  const auto rows = std::span(head.records).subspan(first_row);
  dialect.data = header ? head.records[first_row - 1].next : rows[0].start;
  dialect.ignored_lines = first_row - (header ? 1 : 0);

  const Index width = width_of(head, rows);
  if (!header) {
    if (!header_line) {
      dialect.names = names_in_comment(head, dialect.data.offset, width);
    } else if (*header_line > 0) {
      if (!head.comments.empty())
        dialect.names = names_in_comment(head, head.comments[0].next.offset, width);
      if (dialect.names.empty()) {
        throw bad_input(fmt::format("{}, line {}: the header does not name {}", path, *header_line,
                                    counted(width, "column")));
      }
    }
    dialect.naming = dialect.names.empty() ? Naming::none : Naming::comment;
    dialect.names.resize(std::max<Index>(width, 1));
  } else {
    const HeadRecord& names = head.records[*header];
    if (lacks_index_name(names, rows, width)) dialect.names.emplace_back();
    read_names(names, path, dialect);
    // Cells under the header's empty ones are columns too.
    const Index unnamed = std::min(width, size_of(names.cells));
    dialect.names.resize(std::max({size_of(dialect.names), unnamed, Index{1}}));
  }
  dialect.hash_starts_rows = std::ranges::all_of(
      rows, [](const HeadRecord& row) { return row.kinds[0] == CellKind::text; });
}

}  // namespace barynet
