#include "barynet/io/text.hpp"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <boost/locale/utf.hpp>
#include <cstdlib>
#include <numeric>

#include "barynet/core/buffer.hpp"
#include "barynet/core/hash.hpp"

namespace barynet {
namespace {

constexpr std::string_view no_break_space = "\u00a0";

bool is_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return static_cast<signed char>(c) > 0; });
}

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == to[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    if (text.starts_with(' ') || text.starts_with('\t')) text.remove_prefix(1);
    if (text.ends_with(' ') || text.ends_with('\t')) text.remove_suffix(1);
    if (text.starts_with(no_break_space)) text.remove_prefix(no_break_space.size());
    if (text.ends_with(no_break_space)) text.remove_suffix(no_break_space.size());
  }
  return text;
}

std::string lowercase(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  if (is_ascii(lower)) return lower;
  utf8proc_uint8_t* composed = nullptr;
  const utf8proc_ssize_t size = utf8proc_map_custom(
      reinterpret_cast<const utf8proc_uint8_t*>(lower.data()), size_of(lower), &composed,
      UTF8PROC_COMPOSE, [](utf8proc_int32_t code, void*) { return utf8proc_tolower(code); },
      nullptr);
  if (size >= 0) lower.assign(composed, composed + size);  // Else it is not UTF-8.
  std::free(composed);
  return lower;
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (std::size_t start = 0; !text.empty() && start <= text.size();) {
    const std::size_t end = std::min(text.find(separator, start), text.size());
    parts.emplace_back(trimmed(text.substr(start, end - start)));
    start = end + 1;
  }
  return parts;
}

std::vector<char> zero_terminated(std::span<const std::string> texts) {
  std::vector<char> bytes;
  for (const std::string& text : texts) {
    bytes.insert(bytes.end(), text.c_str(), text.c_str() + text.size() + 1);
  }
  return bytes;
}

std::vector<std::string> split_at_zeros(std::span<const char> bytes) {
  std::vector<std::string> texts;
  for (auto start = bytes.begin(); start != bytes.end();) {
    const auto end = std::find(start, bytes.end(), '\0');
    texts.emplace_back(start, end);
    start = end == bytes.end() ? end : end + 1;
  }
  return texts;
}

bool is_utf8_text(std::string_view text) {
  namespace utf = boost::locale::utf;
  for (const auto* at = text.begin(); at != text.end();) {
    const utf::code_point code = utf::utf_traits<char>::decode(at, text.end());
    if (code == 0 || code == utf::illegal || code == utf::incomplete) return false;
  }
  return true;
}

std::string printable(std::string_view text) {
  namespace utf = boost::locale::utf;
  std::string shown;
  for (const auto* at = text.begin(); at != text.end();) {
    const auto* start = at;
    const utf::code_point code = utf::utf_traits<char>::decode(at, text.end());
    const bool sound = code != utf::illegal && code != utf::incomplete;
    if (!sound) at = start + 1;
    shown += sound ? std::string_view(start, at) : "\ufffd";
  }
  return shown;
}

std::string xml_escaped(std::string_view text) {
  std::string escaped;
  for (const char c : printable(text)) {
    if (std::string_view("<>&\"").find(c) != std::string_view::npos) {
      escaped += fmt::format("&#{};", static_cast<int>(c));
    } else {
      escaped += static_cast<unsigned char>(c) < ' ' ? ' ' : c;
    }
  }
  return escaped;
}

std::uint64_t text_digest(std::string_view text) {
  std::uint64_t digest = 0;
  for (const unsigned char byte : text) digest = mix(digest ^ byte);
  return digest;
}

std::string in_quotes(std::string_view text) {
  constexpr std::size_t longest = 60;
  std::string shown = printable(text.substr(0, longest));
  std::ranges::replace_if(
      shown, [](char c) { return static_cast<unsigned char>(c) < ' '; }, ' ');
  return fmt::format("\"{}{}\"", shown, text.size() > longest ? "..." : "");
}

std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string listed(std::span<const std::string> names) {
  if (names.empty()) return "none";
  if (names.size() <= 20) return fmt::format("{}", fmt::join(names, ", "));
  return fmt::format("{}, ..., {} ({} in all)", fmt::join(names.first(8), ", "), names.back(),
                     names.size());
}

std::string nearest_name(std::string_view word, std::span<const std::string> names) {
  const std::string lower = lowercase(word.substr(0, 100));
  // An abbreviation is nearer to its word than its edits suggest.
  const auto distance = [&](const std::string& name) {
    return name.starts_with(lower) ? 1 : 2 * edit_distance(lower, name);
  };
  if (std::ranges::find(names, lower) != names.end()) return lower;
  return names.empty() ? "" : *std::ranges::min_element(names, {}, distance);
}

}  // namespace barynet
