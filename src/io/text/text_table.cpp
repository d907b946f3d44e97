#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "barynet/core/threads.hpp"
#include "barynet/io/text.hpp"
#include "dates.hpp"
#include "doubts.hpp"
#include "row_index.hpp"
#include "summary_rows.hpp"
#include "table_formats.hpp"

namespace barynet {
namespace {

using Cells = std::vector<std::string_view>;

// A thread's piece is long beside the search for its first row.
constexpr Index piece_cells = Index{1} << 14;
constexpr const char* iso_example = "an ISO 8601 date such as 2024-03-01 or 2024-03-01T12:30";

class TextTable final : public Table {
 public:
  TextTable(const Communicator& world, std::shared_ptr<const TextSource> source, Dialect dialect,
            const ReadingOptions& options)
      : Table(source->name()),
        source_(std::move(source)),
        dialect_(std::move(dialect)),
        index_(world, *source_, dialect_),
        more_missing_(options.missing.value_or(std::vector<double>())),
        doubts_(dialect_, options, [this](const Doubts::RowVisitor& visit) {
          for_each_row({0, count_rows({})},
                       [&](const Cells& cells, Index /*line*/) { return visit(cells); });
        }) {
    set_naming(dialect_.naming);
    set_decimal_commas(dialect_.numbers.mark == DecimalMark::comma);
    const std::vector<Column::Kind> kinds = column_kinds(world);
    for (Index j = 0; j < width(); ++j) add_column({dialect_.names[j], kinds[j]});
  }

  [[nodiscard]] Index gaps() const { return index_.gaps(); }
  void drop_last_rows(Index count) { dropped_rows_ = count; }

  [[nodiscard]] std::string contents() const override {
    if (naming() == Naming::none) return fmt::format("{} columns and no header", width());
    std::vector<std::string> labels;
    for (Index j = 0; j < width(); ++j) labels.push_back(label(j));
    return "the columns " + listed(labels);
  }

  [[nodiscard]] Index count_rows(std::span<const Index> /*columns*/) const override {
    return index_.rows() - dropped_rows_;
  }

  [[nodiscard]] Matrix read_numbers(std::span<const Index> columns, Rows rows) const override {
    Matrix numbers(rows.count, size_of(columns));
    pieces_of(rows).for_each([&](Index /*piece*/, Index first, Index last) {
      double* next = numbers.data() + first * numbers.columns();
      for_each_row(rows.part(first, last), [&](const Cells& cells, Index line) {
        for (const Index j : columns) *next++ = number_in(cells[j], line, j);
        return true;
      });
    });
    return numbers;
  }

  [[nodiscard]] TextCells read_text(std::span<const Index> columns, Rows rows) const override {
    const Ranges pieces = pieces_of(rows);
    std::vector<TextCells> parts(pieces.size());
    pieces.for_each([&](Index piece, Index first, Index last) {
      TextCells text(size_of(columns));
      for_each_row(rows.part(first, last), [&](const Cells& cells, Index /*line*/) {
        for (const Index j : columns) append_text(cells[j], j, text);
        return true;
      });
      parts[piece] = std::move(text);
    });
    for (const TextCells& part : std::span(parts).subspan(1)) parts[0].append(part);
    return std::move(parts[0]);
  }

 private:
  [[nodiscard]] Index width() const { return size_of(dialect_.names); }
  [[nodiscard]] Ranges pieces_of(Rows rows) const {
    return {rows.count, 1 + piece_cells / width()};
  }

  [[nodiscard]] Error fault(Index line, Index j, const std::string& problem) const {
    const bool named = j < width() && !dialect_.names[j].empty();
    return bad_input(fmt::format("{}, line {}, column {}: {}", name(), line,
                                 named ? in_quotes(dialect_.names[j]) : std::to_string(j + 1),
                                 problem));
  }

  [[nodiscard]] bool means_missing(double value) const {
    return std::ranges::find(more_missing_, value) != more_missing_.end();
  }

  [[nodiscard]] double number_in(std::string_view cell, Index line, Index j) const {
    if (columns()[j].kind == Column::Kind::time) return time_in(cell, line, j);
    double value = 0;
    if (!read_cell(cell, dialect_.numbers, value)) {
      const bool worded = columns()[j].kind == Column::Kind::text;
      throw fault(line, j,
                  worded ? in_quotes(cell) + " is not a number, nor " + iso_example
                         : cell_problem(cell, dialect_.numbers, dialect_.for_queries));
    }
    if (doubts_.may_concern(value)) {
      if (const auto problem = doubts_.objection(j, cell, value); !problem.empty()) {
        throw fault(line, j, problem);
      }
    }
    return means_missing(value) ? missing : value;
  }

  [[nodiscard]] double time_in(std::string_view cell, Index line, Index j) const {
    if (const auto seconds = parse_iso_time(cell)) return *seconds;
    if (is_missing_cell(cell) || cell == "NaT" ||
        means_missing(parse_number(cell).value_or(missing))) {
      return missing;
    }
    throw fault(line, j, in_quotes(cell) + " is not " + iso_example);
  }

  // A number keeps its digits, in the spelling that has a decimal point and no thousands.
  void append_text(std::string_view cell, Index j, TextCells& text) const {
    const bool unusual = !more_missing_.empty() || dialect_.numbers.is_stated ||
                         cell.find(',') != std::string_view::npos;
    double value = 0;
    if (!unusual || columns()[j].kind != Column::Kind::number ||
        !read_cell(cell, dialect_.numbers, value) || std::isnan(value)) {
      return text.push_back(cell);
    }
    std::string plain(means_missing(value) ? "" : cell);
    const char thousands = dialect_.numbers.mark == DecimalMark::comma ? '.' : ',';
    if (dialect_.numbers.is_stated) std::erase(plain, thousands);
    std::ranges::replace(plain, ',', '.');
    text.push_back(plain);
  }

  // Empty cells past the last column come from a trailing separator.
  void require_width(const Cells& cells, Index line) const {
    const Index count = size_of(cells);
    if (count > width() && std::all_of(cells.begin() + width(), cells.end(),
                                       [](std::string_view cell) { return cell.empty(); })) {
      return;
    }
    throw fault(line, std::min(count, width()),
                fmt::format("the row has {}, but the table has {}", counted(count, "cell"),
                            counted(width(), "column")));
  }

  // As a crash leaves in a file that was being written.
  [[noreturn]] void refuse_zero(const Cells& cells, Index line) const {
    const auto has_zero = [](std::string_view cell) { return cell.find('\0') != cell.npos; };
    throw fault(line, std::ranges::find_if(cells, has_zero) - cells.begin(),
                "the cell holds a zero byte");
  }

  // Stops once `visit` returns false.
  template <class Visit>
  void for_each_row(Rows rows, Visit visit) const {
    CellSplitter splitter(dialect_.separator);
    std::optional<RecordReader> reader;
    Record record;
    Index next_row = 0;
    for (Index i = 0; i < rows.count; ++i) {
      const Index wanted = rows.first + i * rows.stride;
      if (!reader || (rows.stride > 1 && index_.before(wanted).row > next_row)) {
        const RowIndex::Landmark& landmark = index_.before(wanted);
        reader.emplace(*source_, dialect_.separator, landmark.position, 4096);
        next_row = landmark.row;
      }
      while (next_row <= wanted) {
        if (!reader->next(record)) throw failure(name() + " changed while it was being read");
        next_row += dialect_.is_row(record.text) ? 1 : 0;
      }
      const bool well_quoted = splitter.split(record.text);
      const Cells& cells = splitter.cells();
      if (!well_quoted) throw fault(record.start.line, size_of(cells) - 1, "a quote is unpaired");
      if (size_of(cells) != width()) require_width(cells, record.start.line);
      if (record.text.find('\0') != std::string_view::npos) refuse_zero(cells, record.start.line);
      if (!visit(cells, record.start.line)) return;
    }
  }

  // For each column, the cells meant as numbers, the times, and those of text.
  struct Tally {
    std::vector<Index> numbers;
    std::vector<Index> times;
    std::vector<Index> texts;
  };

  void add_to_tally(const Communicator& world, Rows rows, std::span<const Index> columns,
                    Tally& tally) const {
    const Share share = even_share(rows.count, world.rank(), world.size());
    world.together([&] {
      const Rows own{rows.first + share.first * rows.stride, share.count, rows.stride};
      for_each_row(own, [&](const Cells& cells, Index /*line*/) {
        for (const Index j : columns) {
          const CellKind kind = classify_cell(cells[j]);
          if (kind == CellKind::missing) continue;
          ++(kind == CellKind::text   ? tally.texts
             : kind == CellKind::time ? tally.times
                                      : tally.numbers)[j];
        }
        return true;
      });
    });
    for (auto* counts : {&tally.numbers, &tally.times, &tally.texts}) world.sum_each(*counts);
  }

  // Judged on rows from all over the file, so that sorting it does not change the verdict.
  [[nodiscard]] std::vector<Column::Kind> column_kinds(const Communicator& world) const {
    const Index rows = index_.rows();
    const Index stride = 1 + rows / std::clamp<Index>(50'000 / width(), 16, 500);
    std::vector<Index> undecided(width());
    std::iota(undecided.begin(), undecided.end(), 0);
    const std::vector<Index> zeros(width());
    Tally tally{zeros, zeros, zeros};
    const auto filled = [&](Index j) { return tally.numbers[j] + tally.times[j] + tally.texts[j]; };
    add_to_tally(world, {0, (rows + stride - 1) / stride, stride}, undecided, tally);
    // Sums of earlier sums scale all counts alike, which leaves each verdict as it is.
    std::erase_if(undecided, [&](Index j) { return filled(j) > 0; });
    if (!undecided.empty() && stride > 1) add_to_tally(world, {0, rows}, undecided, tally);

    std::vector<Column::Kind> kinds(width(), Column::Kind::number);
    for (Index j = 0; j < width(); ++j) {
      if (tally.times[j] > tally.numbers[j]) kinds[j] = Column::Kind::time;
      if (2 * tally.texts[j] > filled(j)) kinds[j] = Column::Kind::text;
      if (filled(j) == 0 && rows > 0) kinds[j] = Column::Kind::empty;
      const std::string& name = dialect_.names[j];
      const bool unnamed = (j == 0 && name.empty()) || name.starts_with("Unnamed: ");
      if (unnamed && dialect_.naming == Naming::header) kinds[j] = Column::Kind::index;
    }
    return kinds;
  }

  std::shared_ptr<const TextSource> source_;
  Dialect dialect_;
  RowIndex index_;
  Index dropped_rows_ = 0;
  std::vector<double> more_missing_;
  mutable Doubts doubts_;
};

}  // namespace

std::unique_ptr<Table> open_text_table(const Communicator& world,
                                       std::shared_ptr<const TextSource> source, Reporter& reporter,
                                       ReadingHints hints, const ReadingOptions& options) {
  const std::string path = source->name();
  Dialect dialect;
  world.together([&] { dialect = detect_dialect(*source, hints, options); });
  if (dialect.ignored_lines > 0) {
    reporter.note(fmt::format("{}: skipped {} of titles or units above the rows", path,
                              counted(dialect.ignored_lines, "line")));
  }
  if (dialect.numbering != Numbering::absent && dialect.numbering != Numbering::indexed_header) {
    const bool named = dialect.naming == Naming::header;
    reporter.note(fmt::format("{}: took the first row as {}; if it is not, give {}", path,
                              named ? "pandas' column numbers" : "data",
                              text_option("header-line", named ? "0" : "1", hints.queries)));
  }
  auto table = std::make_unique<TextTable>(world, std::move(source), std::move(dialect), options);
  if (table->gaps() > 0) {
    reporter.note(
        fmt::format("{}: skipped {} of empty cells, so later rows move up; to keep such a "
                    "row, write NA in its cells",
                    path, counted(table->gaps(), "row")));
  }
  if (const Index count = count_summary_rows(world, *table); count > 0) {
    table->drop_last_rows(count);
    reporter.note(fmt::format("{}: skipped {} of totals or means below the rows", path,
                              counted(count, "row")));
  }
  return table;
}

}  // namespace barynet
