#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "barynet/io/text.hpp"
#include "row_index.hpp"
#include "summary_rows.hpp"
#include "table_formats.hpp"

namespace barynet {
namespace {

using Cells = std::vector<std::string_view>;

class TextTable final : public Table {
 public:
  TextTable(const Communicator& world, InputFile file, Dialect dialect)
      : Table(file.path()),
        file_(std::move(file)),
        dialect_(std::move(dialect)),
        index_(world, file_, dialect_) {
    set_naming(dialect_.naming);
    set_decimal_commas(dialect_.mark == DecimalMark::comma);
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
    std::vector<Index> unread;
    std::vector<bool> is_read(width());
    for (const Index j : columns) is_read[j] = true;
    for (Index j = 0; j < width(); ++j) {
      if (!is_read[j]) unread.push_back(j);
    }
    Matrix numbers(rows.count, size_of(columns));
    double* next = numbers.data();
    for_each_row(rows, [&](const Cells& cells, Index line) {
      for (const Index j : columns) {
        if (!read_cell(cells[j], dialect_.mark, *next++))
          throw fault(line, j, cell_problem(cells[j]));
      }
      for (const Index j : unread) require_utf8(cells[j], line, j);
    });
    return numbers;
  }

  [[nodiscard]] TextCells read_text(std::span<const Index> columns, Rows rows) const override {
    TextCells text(size_of(columns));
    for_each_row(rows, [&](const Cells& cells, Index line) {
      for (const Index j : columns) {
        require_utf8(cells[j], line, j);
        double value = 0;
        if (cells[j].find(',') != std::string_view::npos &&
            this->columns()[j].kind == Column::Kind::number &&
            read_cell(cells[j], dialect_.mark, value)) {
          text.push_back(fmt::to_string(value));
        } else {
          text.push_back(cells[j]);
        }
      }
    });
    return text;
  }

 private:
  [[nodiscard]] Index width() const { return size_of(dialect_.names); }

  [[nodiscard]] Error fault(Index line, Index j, const std::string& problem) const {
    const bool named = j < width() && !dialect_.names[j].empty();
    return bad_input(fmt::format("{}, line {}, column {}: {}", name(), line,
                                 named ? in_quotes(dialect_.names[j]) : std::to_string(j + 1),
                                 problem));
  }

  void require_utf8(std::string_view cell, Index line, Index j) const {
    if (!is_utf8_text(cell)) throw fault(line, j, cell_problem(cell));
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
        reader.emplace(file_, dialect_.separator, landmark.position, 4096);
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
      visit(cells, record.start.line);
    }
  }

  // Adds, for each of `columns`, the cells meant as numbers and those of text.
  void tally(const Communicator& world, Rows rows, std::span<const Index> columns,
             std::vector<Index>& numbers, std::vector<Index>& texts) const {
    const Share share = even_share(rows.count, world.rank(), world.size());
    world.together([&] {
      const Rows own{rows.first + share.first * rows.stride, share.count, rows.stride};
      for_each_row(own, [&](const Cells& cells, Index /*line*/) {
        for (const Index j : columns) {
          const CellKind kind = classify_cell(cells[j]);
          if (kind != CellKind::missing) ++(kind == CellKind::text ? texts : numbers)[j];
        }
      });
    });
    world.sum_each(numbers);
    world.sum_each(texts);
  }

  // Judged on rows from all over the file, so that sorting it does not change the verdict.
  [[nodiscard]] std::vector<Column::Kind> column_kinds(const Communicator& world) const {
    const Index rows = index_.rows();
    const Index stride = 1 + rows / std::clamp<Index>(50'000 / width(), 16, 500);
    std::vector<Index> undecided(width());
    std::iota(undecided.begin(), undecided.end(), 0);
    std::vector<Index> numbers(width());
    std::vector<Index> texts(width());
    tally(world, {0, (rows + stride - 1) / stride, stride}, undecided, numbers, texts);
    // Sums of earlier sums scale both counts alike, which leaves each verdict as it is.
    std::erase_if(undecided, [&](Index j) { return numbers[j] + texts[j] > 0; });
    if (!undecided.empty() && stride > 1) tally(world, {0, rows}, undecided, numbers, texts);

    std::vector<Column::Kind> kinds(width(), Column::Kind::number);
    for (Index j = 0; j < width(); ++j) {
      if (texts[j] > numbers[j]) kinds[j] = Column::Kind::text;
      if (texts[j] + numbers[j] == 0 && rows > 0) kinds[j] = Column::Kind::empty;
      const std::string& name = dialect_.names[j];
      const bool unnamed = (j == 0 && name.empty()) || name.starts_with("Unnamed: ");
      if (unnamed && dialect_.naming == Naming::header) kinds[j] = Column::Kind::index;
    }
    return kinds;
  }

  InputFile file_;
  Dialect dialect_;
  RowIndex index_;
  Index dropped_rows_ = 0;
};

}  // namespace

std::unique_ptr<Table> open_text_table(const Communicator& world, const std::string& path,
                                       Reporter& reporter, ReadingHints hints) {
  std::optional<InputFile> file;
  Dialect dialect;
  world.together([&] { dialect = detect_dialect(file.emplace(path), hints); });
  if (dialect.ignored_lines > 0) {
    reporter.note(fmt::format("{}: skipped {} of titles or units above the rows", path,
                              counted(dialect.ignored_lines, "line")));
  }
  if (dialect.numbering != Numbering::absent && dialect.numbering != Numbering::indexed_header) {
    reporter.note(
        path +
        (dialect.naming == Naming::header
             ? ": took the first row as pandas' column numbers; if it is data, write its 0 as 0.0"
             : ": took the first row as data; if it is pandas' column numbers, delete it"));
  }
  auto table = std::make_unique<TextTable>(world, std::move(*file), std::move(dialect));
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
