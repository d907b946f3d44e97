#pragma once

#include <vector>

#include "barynet/io/columns.hpp"

namespace barynet {

using ColumnList = std::vector<Index>;

/// The columns that may be taken without being named.
[[nodiscard]] ColumnList usable_columns(const Table& table, const ColumnRequest& request);
[[nodiscard]] ColumnList columns_of_kind(const Table& table, Column::Kind kind);
[[nodiscard]] ColumnList columns_in_role(const Table& table, Column::Role role);
[[nodiscard]] ColumnList joined(ColumnList first, const ColumnList& second);
/// Sorted, and each once.
[[nodiscard]] ColumnList merged(ColumnList first, const ColumnList& second);
[[nodiscard]] ColumnList without(ColumnList list, const ColumnList& removed);
/// Whether the file itself says which columns are inputs, and which targets.
[[nodiscard]] bool has_roles(const Table& table);
[[nodiscard]] ColumnList columns_also_in(const Table& table, const Table& other);
/// Whether the two tables' names say which columns correspond. If not, positions do.
[[nodiscard]] bool names_correspond(const Table& samples, const Table& queries);

}  // namespace barynet
