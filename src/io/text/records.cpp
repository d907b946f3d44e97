#include "records.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "barynet/io/limits.hpp"
#include "barynet/io/text.hpp"

namespace barynet {
namespace {

// Small enough to stay in the cache between the read and the parse.
constexpr Index longest_read = Index{256} << 10;

}  // namespace

RecordReader::RecordReader(const TextSource& file, char separator, TextPosition start,
                           Index expected_bytes)
    : file_(file),
      separator_(separator),
      read_bytes_(std::clamp<Index>(expected_bytes, 256, longest_read)),
      buffer_offset_(start.offset),
      line_(start.line) {}

// Most files lack two of the three characters sought, so each search is kept until it is passed.
Index RecordReader::next_of(char wanted, Index& cached) const {
  if (cached < at_) {
    const std::string_view text(buffer_.data(), buffer_.size());
    cached = static_cast<Index>(std::min(text.find(wanted, at_), text.size()));
  }
  return cached;
}

// A quote opens only at a cell's start, so that 5" of pipe is plain text.
Index RecordReader::end_past_quotes(Index& inner_lines) const {
  const Index size = size_of(buffer_);
  bool may_open = true;
  bool quoted = false;
  for (Index i = at_; i < size; ++i) {
    const char c = buffer_[i];
    if (quoted) {
      if (c == '\r' || (c == '\n' && buffer_[i - 1] != '\r')) ++inner_lines;
      quoted = c != '"';  // A doubled quote opens it again.
    } else if (c == '\n' || c == '\r') {
      return i;
    } else if (c == '"' && may_open) {
      quoted = true;
    } else if (c == ' ' || c == '\t') {
      may_open = may_open || c == separator_ || separator_ == blanks;
    } else {
      may_open = c == separator_;
    }
  }
  return size;
}

void RecordReader::refill() {
  buffer_.erase(buffer_.begin(), buffer_.begin() + at_);
  buffer_offset_ += std::exchange(at_, 0);
  const Index kept = size_of(buffer_);
  const Index bytes = std::min(std::max(read_bytes_, kept), file_.size() - buffer_offset_ - kept);
  buffer_.resize(kept + bytes);
  file_.read(buffer_offset_ + kept, bytes, buffer_.data() + kept);
  read_bytes_ = std::min(2 * read_bytes_, longest_read);
  line_feed_ = carriage_return_ = quote_ = -1;
}

bool RecordReader::next(Record& record) {
  for (;; refill()) {
    const Index size = size_of(buffer_);
    const bool holds_the_rest = buffer_offset_ + size >= file_.size();
    if (at_ == size && holds_the_rest) return false;

    Index end = std::min(next_of('\n', line_feed_), next_of('\r', carriage_return_));
    Index inner_lines = 0;
    if (next_of('"', quote_) < end && buffer_[at_] != '#') end = end_past_quotes(inner_lines);
    overlong_ = end - at_ > max_line_bytes;
    if (overlong_) return false;
    if (end + 1 >= size && !holds_the_rest) continue;

    record = {std::string_view(buffer_.data() + at_, end - at_), position()};
    const bool crlf = end + 1 < size && buffer_[end] == '\r' && buffer_[end + 1] == '\n';
    at_ = std::min(end + (crlf ? 2 : 1), size);
    line_ += 1 + inner_lines;
    return true;
  }
}

Error overlong_record(const TextSource& file, Index line) {
  return bad_input(
      fmt::format("{}, line {}: the line passes the limit of {} MiB, or a quote is never closed",
                  file.name(), line, max_line_bytes >> 20));
}

bool CellSplitter::take_quoted(std::string_view& rest) {
  const std::size_t start = unquoted_.size();
  for (bool first = true; rest.starts_with('"'); first = false) {
    const std::size_t close = rest.find('"', 1);
    if (close == std::string_view::npos) {
      cells_.push_back(rest);
      return false;
    }
    unquoted_ += first ? rest.substr(1, close - 1) : rest.substr(0, close);
    rest.remove_prefix(close + 1);
  }
  cells_.push_back(trimmed(std::string_view(unquoted_).substr(start)));
  if (separator_ == blanks) return rest.empty() || is_padding(rest.front());
  while (!rest.empty() && is_padding(rest.front())) rest.remove_prefix(1);
  return rest.empty() || rest.front() == separator_;
}

bool CellSplitter::split(std::string_view record) {
  cells_.clear();
  unquoted_.clear();
  if (unquoted_.capacity() < record.size()) unquoted_.reserve(record.size());  // Cells point in.
  // One cell past the limit shows the fault, without memory for millions more.
  for (std::string_view rest = record; size_of(cells_) <= max_columns; rest.remove_prefix(1)) {
    while (!rest.empty() && is_padding(rest.front())) rest.remove_prefix(1);
    if (rest.empty() && separator_ == blanks) break;
    if (rest.starts_with('"')) {
      if (!take_quoted(rest)) return false;
    } else {
      std::string_view cell = rest.substr(0, rest.find(separator_));
      if (separator_ == blanks) cell = cell.substr(0, cell.find('\t'));
      rest.remove_prefix(cell.size());
      const auto is_bare = [](char c) { return static_cast<signed char>(c) > ' '; };
      const bool bare = cell.empty() || (is_bare(cell.front()) && is_bare(cell.back()));
      cells_.push_back(bare ? cell : trimmed(cell));
    }
    if (rest.empty()) break;
  }
  return true;
}

}  // namespace barynet
