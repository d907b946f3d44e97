#include "deck.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>

#include "barynet/core/error.hpp"
#include "barynet/io/text.hpp"

namespace barynet {
namespace {

constexpr std::size_t max_deck_bytes = std::size_t{1} << 20;

bool is_deck_comment(std::string_view text) {
  return text.empty() || text.starts_with('#') || text.starts_with(';');
}

// A comment starts after a blank, so that run#2.csv is a name.
std::string_view before_comment(std::string_view text) {
  for (std::size_t at = 1; at < text.size(); ++at) {
    const bool after_blank = text[at - 1] == ' ' || text[at - 1] == '\t';
    if (after_blank && is_deck_comment(text.substr(at))) return trimmed(text.substr(0, at));
  }
  return trimmed(text);
}

// Quotes around the whole value, or around each entry of a list, are no part of it.
std::string deck_value(std::string_view text) {
  const std::string_view value = trimmed(text);
  if (value == ";") return ";";  // A delimiter, and no empty comment.
  if (!value.starts_with('"') && !value.starts_with('\'')) return std::string(before_comment(text));
  const char quote = value[0];
  std::string unquoted;
  for (std::size_t open = 0, close = value.find(quote, 1); close != std::string_view::npos;
       close = value.find(quote, close + 1)) {
    const std::string_view rest = trimmed(value.substr(close + 1));
    const std::string_view next = rest.starts_with(',') ? trimmed(rest.substr(1)) : "";
    if (!is_deck_comment(rest) && !next.starts_with(quote)) continue;
    unquoted += value.substr(open + 1, close - open - 1);
    if (next.empty()) return unquoted;
    unquoted += ',';
    open = close = next.data() - value.data();
  }
  return std::string(before_comment(text));
}

DeckEntry parse_entry(std::string_view line) {
  DeckEntry entry;
  const bool for_petsc = line.starts_with('-') && !line.starts_with("--");
  if (line.starts_with("--")) line.remove_prefix(2);
  // "key = value", "key: value" and "key value" all occur.
  const std::size_t end = std::min(line.find_first_of("=: \t"), line.size());
  const std::string_view key = trimmed(line.substr(0, end));
  std::string_view rest = line.substr(end);
  entry.bare = is_deck_comment(trimmed(rest));
  if (trimmed(rest).starts_with('=') || (trimmed(rest).starts_with(':') && !for_petsc)) {
    rest = trimmed(rest).substr(1);
  }
  entry.value = deck_value(rest);
  entry.key = for_petsc ? std::string(key) : lowercase(key);
  if (!for_petsc) std::ranges::replace(entry.key, '_', '-');
  return entry;
}

}  // namespace

std::vector<DeckEntry> parse_deck(std::string_view text, const std::string& name) {
  if (text.find('\0') != std::string_view::npos) {
    throw bad_input(name + " is UTF-16 or binary, not a deck in UTF-8: save it as UTF-8");
  }
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  std::vector<DeckEntry> entries;
  std::string section;
  for (int number = 1; !text.empty(); ++number) {
    const std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
    const std::string_view line = trimmed(text.substr(0, end));
    text.remove_prefix(std::min(end + (text.substr(end, 2) == "\r\n" ? 2 : 1), text.size()));
    if (is_deck_comment(line) || line.starts_with("```")) continue;
    const std::string origin = fmt::format("{}, line {}", name, number);
    if (line.starts_with('[')) {
      const std::string_view heading = before_comment(line);
      if (!heading.ends_with(']')) throw bad_input(origin + ": the heading lacks its \"]\"");
      section = lowercase(trimmed(heading.substr(1, heading.size() - 2)));
      continue;
    }
    DeckEntry& entry = entries.emplace_back(parse_entry(line));
    entry.section = section;
    entry.origin = origin;
  }
  return entries;
}

std::string read_deck_file(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string text(max_deck_bytes + 1, '\0');
  if (file) file.read(text.data(), static_cast<std::streamsize>(text.size()));
  if (file) throw bad_input(path + " passes the limit of 1 MiB for a deck");
  if (!file.eof()) throw bad_input(fmt::format("cannot read {}: {}", path, std::strerror(errno)));
  text.resize(file.gcount());
  return text;
}

std::string deck_line(std::string_view key, std::string_view value) {
  const std::string padded = fmt::format(" {}", value);
  const bool plain = deck_value(padded) == value;
  const char quote = value.find('"') == std::string_view::npos ? '"' : '\'';
  std::string line = plain ? fmt::format("{} ={}", key, padded)
                           : fmt::format("{0} = {1}{2}{1}", key, quote, value);
  std::ranges::replace_if(
      line, [](char c) { return c == '\n' || c == '\r'; }, ' ');
  return line + '\n';
}

}  // namespace barynet
