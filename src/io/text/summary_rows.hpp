#pragma once

#include "barynet/io/table.hpp"

namespace barynet {

/// How many of a table's last rows are a spreadsheet's totals or means. A label alone proves
/// nothing, as "Total" may be a firm and "Average" a grade: the numbers must agree. Collective.
[[nodiscard]] Index count_summary_rows(const Communicator& world, const Table& table);

}  // namespace barynet
