#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace barynet {

enum class DecimalMark : char { point = '.', comma = ',' };

/// What "1,234" and "1.234" mean.
struct NumberStyle {
  DecimalMark mark = DecimalMark::point;
  /// If the user stated the mark, the other one parts thousands. If not, either is read in a cell
  /// that can mean only one thing.
  bool is_stated = false;
};

enum class CellKind {
  missing,
  number,
  spoilt_number,  ///< Meant as a number, but not readable: "12 m", "1,234.5", "inf".
  time,           ///< In ISO 8601.
  text,
};

/// Sets `value` to the cell's finite number, or to NaN if it is missing. False for anything else.
[[nodiscard]] bool read_cell(std::string_view cell, NumberStyle style, double& value);
/// Why `read_cell` refused the cell.
[[nodiscard]] std::string cell_problem(std::string_view cell, NumberStyle style, bool in_queries);
/// Such as "--decimal MARK", as it must be given to reach the samples or the queries.
[[nodiscard]] std::string text_option(std::string_view name, std::string_view value,
                                      bool for_queries);
[[nodiscard]] CellKind classify_cell(std::string_view cell);
/// The mark that the cell proves its file to use, if any.
[[nodiscard]] std::optional<DecimalMark> proven_mark(std::string_view cell);

}  // namespace barynet
