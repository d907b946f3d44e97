#include "dialect.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "barynet/io/limits.hpp"
#include "barynet/io/text.hpp"

namespace barynet {
namespace {

constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";

bool is_empty_record(std::string_view record, char separator) {
  // A lone "" is how a missing value is written in a table of one column.
  return record != "\"\"" && std::ranges::all_of(record, [&](char c) {
           return c == separator || c == ' ' || c == '\t' || c == '"';
         });
}

bool is_head_complete(const Head& head, Index bytes) {
  const Index records = size_of(head.records);
  return records >= 1000 || (records >= 16 && bytes > (256 << 10)) || bytes > max_line_bytes ||
         head.comments.size() >= 100'000;
}

Head read_head(const InputFile& file, char separator, TextPosition start) {
  Head head{separator, {}, {}};
  RecordReader reader(file, separator, start, 64 << 10);
  CellSplitter splitter(separator);
  for (Record record; !is_head_complete(head, reader.position().offset) && reader.next(record);) {
    if (is_empty_record(record.text, separator)) continue;
    HeadRecord entry{std::string(record.text), record.start, reader.position(), {}, {}};
    if (is_comment(record.text)) {
      head.comments.push_back(std::move(entry));
      continue;
    }
    entry.well_quoted = splitter.split(record.text);
    if (size_of(splitter.cells()) > max_columns) {
      throw bad_input(fmt::format("{}, line {}: the line passes the limit of {} columns",
                                  file.path(), record.start.line, max_columns));
    }
    for (const std::string_view cell : splitter.cells()) {
      entry.cells.emplace_back(cell);
      entry.kinds.push_back(classify_cell(cell));
    }
    head.records.push_back(std::move(entry));
  }
  if (reader.met_overlong_record()) throw overlong_record(file, reader.position().line);

  std::map<Index, Index> votes;
  for (const HeadRecord& record : head.body()) ++votes[size_of(record.cells)];
  for (Index most = 0; const auto& [cells, count] : votes) {
    if (count >= most) head.cell_count = cells;
    most = std::max(most, count);
  }
  return head;
}

// How well a separator suits: the share of cells that are numbers, then of records that agree.
std::pair<double, double> separator_merit(const Head& head) {
  double numbers = 0;
  double filled = 0;
  for (const HeadRecord& record : head.body()) {
    for (const CellKind kind : record.kinds) {
      filled += kind != CellKind::missing ? 1 : 0;
      numbers += kind == CellKind::number || kind == CellKind::spoilt_number ? 1 : 0;
    }
  }
  const auto agreeing = std::ranges::count_if(head.records, [&](const HeadRecord& record) {
    return record.well_quoted && size_of(record.cells) == head.cell_count;
  });
  return {numbers / std::max(filled, 1.0), static_cast<double>(agreeing)};
}

bool is_lone_number(const HeadRecord& record) {
  const CellKind kind = record.kinds[0];
  return record.well_quoted && record.cells.size() == 1 &&
         (kind == CellKind::number || kind == CellKind::missing);
}

// "1,5" under the header "x" is one number, though commas would split it evenly.
bool is_one_named_column(const Head& unsplit) {
  return unsplit.cell_count == 1 && unsplit.records.size() > 1 &&
         unsplit.records[0].kinds[0] == CellKind::text &&
         unsplit.records[0].text.find_first_of(", ") == std::string::npos &&
         std::ranges::all_of(std::span(unsplit.records).subspan(1), is_lone_number);
}

Head split_best(const InputFile& file, TextPosition start, ReadingHints hints) {
  Head best = read_head(file, ';', start);
  if (is_one_named_column(best)) return best;
  if (hints.one_comma_column && std::ranges::all_of(best.records, is_lone_number)) return best;
  const auto occurs = [&](std::string_view characters) {
    return std::ranges::any_of(best.body(), [&](const HeadRecord& record) {
      return record.text.find_first_of(characters) != std::string::npos;
    });
  };
  for (const char separator : {'\t', '|', ','}) {
    if (!occurs({&separator, 1})) continue;
    Head head = read_head(file, separator, start);
    if (head.cell_count == 1) continue;
    if (best.cell_count == 1 || separator_merit(head) > separator_merit(best)) best = head;
  }
  // Text often holds blanks, so they beat another separator only by giving numbers alone.
  const double numbers = separator_merit(best).first;
  if ((best.cell_count == 1 || numbers < 1) && occurs(" \t")) {
    Head head = read_head(file, blanks, start);
    if (head.cell_count > 1 && (best.cell_count == 1 || separator_merit(head).first == 1)) {
      return head;
    }
  }
  return best;
}

DecimalMark detect_mark(const Head& head, Index data_offset) {
  bool comma = false;
  for (const HeadRecord& record : head.records) {
    if (record.start.offset < data_offset) continue;
    for (const std::string& cell : record.cells) {
      const auto mark = proven_mark(cell);
      if (mark == DecimalMark::point) return DecimalMark::point;
      comma = comma || mark == DecimalMark::comma;
    }
  }
  return comma ? DecimalMark::comma : DecimalMark::point;
}

void refuse_other_formats(const InputFile& file) {
  const std::string start = file.head(4096);
  if (start.starts_with("PK\3\4") || start.starts_with("\xd0\xcf\x11\xe0")) {
    throw bad_input(file.path() + " is a spreadsheet or an archive: save the table as CSV");
  }
  // A zero further down is reported with its line and column.
  if (const std::size_t zero = start.find('\0');
      zero != std::string::npos && (zero < 4 || zero < start.find('\n'))) {
    throw bad_input(file.path() +
                    ", line 1, column 1: the file is UTF-16, compressed or binary, not UTF-8 "
                    "text: save it as CSV in UTF-8");
  }
}

}  // namespace

bool is_comment(std::string_view record) {
  constexpr std::array<std::string_view, 7> spreadsheet_errors = {
      "#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"};
  record = trimmed(record);
  if (record.starts_with("```")) return true;
  return record.starts_with('#') && std::ranges::none_of(spreadsheet_errors, [&](auto error) {
           return record.starts_with(error);
         });
}

bool Dialect::is_row(std::string_view record) const {
  if (!record.empty() && record[0] >= '-' && record[0] <= '9') return true;
  if (is_empty_record(record, separator)) return false;
  if (!is_comment(record)) return true;
  return hash_starts_rows && record.size() > 1 && record[0] == '#' && record[1] != ' ' &&
         record[1] != '#' && record.find(separator) != std::string_view::npos;
}

Dialect detect_dialect(const InputFile& file, ReadingHints hints) {
  refuse_other_formats(file);
  TextPosition start{file.head(3) == byte_order_mark ? 3 : 0};
  // Excel's hint, which the rows make plain anyway.
  RecordReader reader(file, ',', start, 0);
  if (Record first; reader.next(first) && first.text.starts_with("sep=")) start = reader.position();

  const Head head = split_best(file, start, hints);
  Dialect dialect;
  dialect.separator = head.separator;
  find_header(head, file.path(), hints, dialect);
  dialect.mark = detect_mark(head, dialect.data.offset);
  return dialect;
}

}  // namespace barynet
