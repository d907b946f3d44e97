#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace barynet {

/// What "1,234" and "1.234" mean. Where a cell can mean only one thing, either mark is read.
enum class DecimalMark : char { point = '.', comma = ',' };

enum class CellKind {
  missing,
  number,
  spoilt_number,  ///< Meant as a number, but not readable: "12 m", "1,234.5", "inf".
  text,
};

/// Sets `value` to the cell's finite number, or to NaN if it is missing. False for anything else.
[[nodiscard]] bool read_cell(std::string_view cell, DecimalMark mark, double& value);
/// Why `read_cell` refused the cell.
[[nodiscard]] std::string cell_problem(std::string_view cell);
[[nodiscard]] CellKind classify_cell(std::string_view cell);
/// The mark that the cell proves its file to use, if any.
[[nodiscard]] std::optional<DecimalMark> proven_mark(std::string_view cell);

}  // namespace barynet
