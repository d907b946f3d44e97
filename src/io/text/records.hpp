#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "barynet/core/error.hpp"
#include "text_source.hpp"

namespace barynet {

/// As a separator, any run of spaces and tabs.
inline constexpr char blanks = ' ';

struct TextPosition {
  Index offset = 0;
  Index line = 1;
};

/// A line without its end, or several where a quoted cell spans them.
struct Record {
  std::string_view text;
  TextPosition start;
};

/// Streams a file's records. Lines end in LF, CRLF or CR.
class RecordReader {
 public:
  /// `expected_bytes` sizes the reads. It is no limit.
  RecordReader(const TextSource& file, char separator, TextPosition start, Index expected_bytes);

  /// The record lasts until the next call. False at the file's end, or at an overlong record.
  [[nodiscard]] bool next(Record& record);
  [[nodiscard]] TextPosition position() const { return {buffer_offset_ + at_, line_}; }
  [[nodiscard]] bool met_overlong_record() const { return overlong_; }

 private:
  Index next_of(char wanted, Index& cached) const;
  Index end_past_quotes(Index& inner_lines) const;
  void refill();

  const TextSource& file_;
  char separator_;
  Index read_bytes_;
  Buffer<char> buffer_;
  Index buffer_offset_;
  Index at_ = 0;
  Index line_;
  Index line_feed_ = -1;
  Index carriage_return_ = -1;
  Index quote_ = -1;
  bool overlong_ = false;
};

[[nodiscard]] Error overlong_record(const TextSource& file, Index line);

/// Splits records into cells, without their quotes and padding.
class CellSplitter {
 public:
  explicit CellSplitter(char separator) : separator_(separator) {}

  /// False if a quote is left open or has text after it; that cell is then the last.
  bool split(std::string_view record);
  /// These last as long as the record, and until the next split.
  [[nodiscard]] const std::vector<std::string_view>& cells() const { return cells_; }

 private:
  [[nodiscard]] bool is_padding(char c) const {
    return c == ' ' || (c == '\t' && separator_ != '\t');
  }
  bool take_quoted(std::string_view& rest);

  char separator_;
  std::vector<std::string_view> cells_;
  std::string unquoted_;
};

}  // namespace barynet
