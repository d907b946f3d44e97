#include "column_lists.hpp"

#include <algorithm>
#include <set>

#include "barynet/io/text.hpp"

namespace barynet {
namespace {

template <class Test>
ColumnList columns_where(const Table& table, Test test) {
  ColumnList list;
  for (Index j = 0; j < size_of(table.columns()); ++j) {
    if (test(table.columns()[j])) list.push_back(j);
  }
  return list;
}

bool has_all_points_of(const Table& table, const Table& automatic) {
  return without(columns_in_role(automatic, Column::Role::point), columns_also_in(automatic, table))
      .empty();
}

}  // namespace

ColumnList usable_columns(const Table& table, const ColumnRequest& request) {
  return columns_where(table, [&](const Column& column) {
    return column.kind == Column::Kind::number ||
           (column.kind == Column::Kind::text && request.text_allowed);
  });
}

ColumnList columns_also_in(const Table& table, const Table& other) {
  std::set<std::string> names;
  for (const Column& column : other.columns()) names.insert(lowercase(column.name));
  return columns_where(table, [&](const Column& column) {
    return !column.name.empty() && names.contains(lowercase(column.name));
  });
}

bool has_roles(const Table& table) {
  return table.naming() == Naming::automatic || table.naming() == Naming::variables;
}

ColumnList columns_of_kind(const Table& table, Column::Kind kind) {
  return columns_where(table, [&](const Column& column) { return column.kind == kind; });
}

ColumnList columns_in_role(const Table& table, Column::Role role) {
  return columns_where(table, [&](const Column& column) { return column.role == role; });
}

ColumnList joined(ColumnList first, const ColumnList& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

ColumnList merged(ColumnList first, const ColumnList& second) {
  ColumnList all = joined(std::move(first), second);
  std::ranges::sort(all);
  all.erase(std::unique(all.begin(), all.end()), all.end());
  return all;
}

ColumnList without(ColumnList list, const ColumnList& removed) {
  const std::set<Index> gone(removed.begin(), removed.end());
  std::erase_if(list, [&](Index j) { return gone.contains(j); });
  return list;
}

bool names_correspond(const Table& samples, const Table& queries) {
  const auto either = [&](Naming naming) {
    return samples.naming() == naming || queries.naming() == naming;
  };
  if (either(Naming::none)) return false;
  if (either(Naming::automatic)) {
    return (samples.naming() != Naming::automatic || has_all_points_of(queries, samples)) &&
           (queries.naming() != Naming::automatic || has_all_points_of(samples, queries));
  }
  return !either(Naming::comment) || !columns_also_in(samples, queries).empty();
}

}  // namespace barynet
