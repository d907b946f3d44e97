#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "barynet/io/table.hpp"
#include "cells.hpp"
#include "records.hpp"

namespace barynet {

/// What a file's own rows say of a first line such as 0,1, which is pandas' default header.
enum class Numbering { absent, data, undecided, likely_header, header, indexed_header };

/// How a text table is written, as its first records show.
struct Dialect {
  char separator = ',';
  NumberStyle numbers;
  std::vector<std::string> names;  ///< One per column; empty ones where the file gives none.
  Naming naming = Naming::none;
  Numbering numbering = Numbering::absent;
  TextPosition data;              ///< Where the rows start.
  Index ignored_lines = 0;        ///< Titles and units above the rows.
  bool hash_starts_rows = false;  ///< The first column is text, where "#12" is no comment.
  bool for_queries = false;

  /// Whether a record below the header is a row, and not empty or a comment.
  [[nodiscard]] bool is_row(std::string_view record) const;
};

[[nodiscard]] Dialect detect_dialect(const TextSource& file, ReadingHints hints,
                                     const ReadingOptions& options);

[[nodiscard]] bool is_comment(std::string_view record);

/// One of a file's first records that are not empty.
struct HeadRecord {
  std::string text;
  TextPosition start;
  TextPosition next;
  std::vector<std::string> cells;
  std::vector<CellKind> kinds;
  bool well_quoted = true;
};

/// A file's first records, split at one separator.
struct Head {
  char separator = ',';
  std::vector<HeadRecord> records;
  std::vector<HeadRecord> comments;
  Index cell_count = 1;  ///< The commonest in the body.

  /// The later half of the records, which titles do not reach.
  [[nodiscard]] std::span<const HeadRecord> body() const {
    return std::span(records).subspan(records.size() / 2);
  }
};

[[nodiscard]] Numbering judge_numbering(const Head& head);

/// Splits a line afresh if other blanks than the rows' give it `width` cells.
void fit_at_blanks(const Head& head, Index width, HeadRecord& line);

/// Sets the dialect's names and the start of its rows. With a `header_line`, the head starts there.
void find_header(Head head, const std::string& path, ReadingHints hints,
                 std::optional<Index> header_line, Dialect& dialect);

}  // namespace barynet
