#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace barynet {

struct DeckEntry {
  std::string section;  ///< In lower case; empty above the first heading.
  std::string key;      ///< In lower case, except for PETSc's, which keep their dash.
  std::string value;
  bool bare = false;   ///< The line has no "=".
  std::string origin;  ///< Such as "run.ini, line 3".
};

/// Boost's reader would not do: it knows no quotes, cuts values at any "#", and gives no lines.
[[nodiscard]] std::vector<DeckEntry> parse_deck(std::string_view text, const std::string& name);
[[nodiscard]] std::string read_deck_file(const std::string& path);
/// A line that `parse_deck` reads back as this key and value.
[[nodiscard]] std::string deck_line(std::string_view key, std::string_view value);

}  // namespace barynet
