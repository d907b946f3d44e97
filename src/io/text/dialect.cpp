#include "dialect.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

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

// A time is a number above other times, and elsewhere a name, as in site,2024-01,2024-02.
void settle_times(Head& head) {
  std::set<std::size_t> time_columns;
  for (const HeadRecord& record : head.body()) {
    for (std::size_t j = 0; j < record.kinds.size(); ++j) {
      if (record.kinds[j] == CellKind::time) time_columns.insert(j);
    }
  }
  for (HeadRecord& record : head.records) {
    for (std::size_t j = 0; j < record.kinds.size(); ++j) {
      if (record.kinds[j] != CellKind::time) continue;
      record.kinds[j] = time_columns.contains(j) ? CellKind::number : CellKind::text;
    }
  }
}

Head read_head(const TextSource& file, char separator, TextPosition start) {
  Head head{separator, {}, {}};
  RecordReader reader(file, separator, start, 64 << 10);
  CellSplitter splitter(separator);
  for (Record record;
       !is_head_complete(head, reader.position().offset - start.offset) && reader.next(record);) {
    if (is_empty_record(record.text, separator)) continue;
    HeadRecord entry{std::string(record.text), record.start, reader.position(), {}, {}};
    if (is_comment(record.text)) {
      head.comments.push_back(std::move(entry));
      continue;
    }
    entry.well_quoted = splitter.split(record.text);
    if (size_of(splitter.cells()) > max_columns) {
      throw bad_input(fmt::format("{}, line {}: the line passes the limit of {} columns",
                                  file.name(), record.start.line, max_columns));
    }
    for (const std::string_view cell : splitter.cells()) {
      entry.cells.emplace_back(cell);
      entry.kinds.push_back(classify_cell(cell));
    }
    head.records.push_back(std::move(entry));
  }
  if (reader.met_overlong_record()) throw overlong_record(file, reader.position().line);
  settle_times(head);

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

Head split_best(const TextSource& file, TextPosition start, ReadingHints hints) {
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

// A zero further down is reported with its line and column.
void refuse_wide_text(const TextSource& file, bool is_queries) {
  const std::string start = file.head(4096);
  if (const std::size_t zero = start.find('\0');
      zero != std::string::npos && (zero < 4 || zero < start.find('\n'))) {
    throw bad_input(fmt::format("{} is UTF-16 or binary, not UTF-8: if it is text, give {}{}",
                                file.name(), text_option("encoding", "utf-16", is_queries),
                                is_queries ? ", or utf-16/utf-16 if the samples are too" : ""));
  }
}

TextPosition start_of_table(const TextSource& file, Index header_line) {
  TextPosition start{file.head(3) == byte_order_mark ? 3 : 0};
  RecordReader reader(file, ',', start, 0);
  Record record;
  if (header_line == 0) {
    // Excel's hint, which the rows make plain anyway.
    return reader.next(record) && record.text.starts_with("sep=") ? reader.position() : start;
  }
  while (reader.next(record)) {
    if (record.start.line == header_line && !trimmed(record.text).empty()) return record.start;
    if (record.start.line > header_line) break;
  }
  throw bad_input(fmt::format("{} has no header on line {}, where --header-line puts it",
                              file.name(), header_line));
}

// GMT starts each segment with a line such as "> -Z5". But "> 5,1,2" is a row with a bad cell.
bool starts_segment(std::string_view record) {
  if (record != ">" && !record.starts_with("> ") && !record.starts_with(">\t") &&
      !record.starts_with(">-")) {
    return false;
  }
  const std::string_view rest = trimmed(record.substr(1));
  return rest.find_first_of("0123456789") != 0 || rest.find_first_of(",;|\t") == rest.npos;
}

}  // namespace

bool is_comment(std::string_view record) {
  constexpr std::array<std::string_view, 7> spreadsheet_errors = {
      "#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"};
  record = trimmed(record);
  if (record.starts_with("```") || starts_segment(record)) return true;
  return record.starts_with('#') && std::ranges::none_of(spreadsheet_errors, [&](auto error) {
           return record.starts_with(error);
         });
}

bool Dialect::is_row(std::string_view record) const {
  if (!record.empty() && record[0] >= '-' && record[0] <= '9') return true;
  if (is_empty_record(record, separator)) return false;
  if (!is_comment(record)) return true;
  if (!hash_starts_rows || record.find(separator) == std::string_view::npos) return false;
  if (record[0] == '>') return separator != blanks;
  return record.size() > 1 && record[0] == '#' && record[1] != ' ' && record[1] != '#';
}

Dialect detect_dialect(const TextSource& file, ReadingHints hints, const ReadingOptions& options) {
  refuse_wide_text(file, hints.queries);
  const TextPosition start = start_of_table(file, options.header_line.value_or(0));
  if (options.decimal) hints.one_comma_column = options.decimal == ',';
  const Head head = options.delimiter ? read_head(file, *options.delimiter, start)
                                      : split_best(file, start, hints);
  Dialect dialect;
  dialect.separator = head.separator;
  dialect.for_queries = hints.queries;
  find_header(head, file.name(), hints, options.header_line, dialect);
  dialect.numbers = options.decimal ? NumberStyle{static_cast<DecimalMark>(*options.decimal), true}
                                    : NumberStyle{detect_mark(head, dialect.data.offset)};
  return dialect;
}

}  // namespace barynet
