#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace barynet {

/// Without the spaces, tabs and no-break spaces at its ends.
[[nodiscard]] std::string_view trimmed(std::string_view text);
/// With accents composed too, so that names compare equal however they were typed.
[[nodiscard]] std::string lowercase(std::string_view text);
/// The trimmed parts between separators. Empty text has none.
[[nodiscard]] std::vector<std::string> split(std::string_view text, char separator);
/// Texts as one run of bytes, for a file or a message, and back.
[[nodiscard]] std::vector<char> zero_terminated(std::span<const std::string> texts);
[[nodiscard]] std::vector<std::string> split_at_zeros(std::span<const char> bytes);
[[nodiscard]] bool is_utf8_text(std::string_view text);
/// With the replacement character for each byte that is not UTF-8.
[[nodiscard]] std::string printable(std::string_view text);
/// Printable, on one line, and with XML's own characters as references.
[[nodiscard]] std::string xml_escaped(std::string_view text);
/// The same on every machine. It shows accidents, not forgeries.
[[nodiscard]] std::uint64_t text_digest(std::string_view text);

/// A finite number with a decimal point, in any spelling that tables may use.
[[nodiscard]] std::optional<double> parse_number(std::string_view text);
/// Whether it stands for a missing number, as NA does.
[[nodiscard]] bool is_missing_cell(std::string_view cell);

/// A user's text for a message: in quotes, on one line, and cut short if long.
[[nodiscard]] std::string in_quotes(std::string_view text);
/// Such as "1 row" or "2 rows".
[[nodiscard]] std::string counted(std::int64_t count, std::string_view noun);
/// Names for a message, with the middle of a long list left out.
[[nodiscard]] std::string listed(std::span<const std::string> names);
/// The name that takes the fewest edits to reach from `word`.
[[nodiscard]] std::string nearest_name(std::string_view word, std::span<const std::string> names);

}  // namespace barynet
