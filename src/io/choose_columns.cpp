#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <set>

#include "barynet/io/text.hpp"
#include "column_lists.hpp"

namespace barynet {
namespace {

constexpr std::string_view no_coordinates = "has no coordinates that the CF conventions mark";

Error cannot_choose(const Table& table, std::string_view reason) {
  return bad_input(fmt::format("{} {}; it has {}. Name the columns with --inputs and --targets",
                               table.name(), reason, table.contents()));
}

// Of the samples' `candidates`, those that the queries have too.
ColumnList inputs_in_queries(Table& samples, Table& queries, ColumnList candidates,
                             const ColumnRequest& request) {
  const ColumnList times = columns_of_kind(queries, Column::Kind::time);
  const ColumnList offered = has_roles(queries) ? columns_in_role(queries, Column::Role::point)
                                                : merged(usable_columns(queries, request), times);
  const ColumnList sample_times = columns_of_kind(samples, Column::Kind::time);
  if (offered.empty()) {
    const bool is_netcdf = queries.naming() == Naming::variables;
    throw cannot_choose(queries,
                        is_netcdf ? no_coordinates : "has no /points and no column of numbers");
  }
  if (!names_correspond(samples, queries)) {
    if (samples.naming() == Naming::datasets) throw cannot_choose(samples, "has no /points");
    if (!times.empty()) candidates = merged(candidates, sample_times);
    candidates.resize(std::min(candidates.size(), offered.size()));
    return candidates;
  }
  ColumnList shared;
  std::vector<std::string> foreign;
  for (const Index j : offered) {
    const ColumnList found = samples.find(queries.columns()[j].name);
    if (found.empty() && queries.columns()[j].kind != Column::Kind::time)
      foreign.push_back(queries.label(j));
    shared.insert(shared.end(), found.begin(), found.end());
  }
  // A column of words where the other file has numbers must give an error, not drop an input.
  ColumnList absent;
  candidates = merged(candidates, sample_times);
  for (const Index j : without(candidates, shared)) {
    const ColumnList found = queries.find(samples.columns()[j].name);
    if (found.empty() || queries.columns()[found[0]].kind != Column::Kind::text)
      absent.push_back(j);
  }
  // A column that the samples lack is harmless, unless it could be an input under another name.
  if (!foreign.empty() &&
      size_of(without(absent, sample_times)) > (request.targets.empty() ? 1 : 0)) {
    throw cannot_choose(samples, fmt::format("lacks {} of {}", listed(foreign), queries.name()));
  }
  const bool has_rows = !queries.is_text() || queries.count_rows(offered) > 0;
  std::erase_if(shared, [&](Index j) {
    return !has_rows || samples.columns()[j].kind != Column::Kind::text;
  });
  ColumnList inputs = without(merged(candidates, shared), absent);
  if (inputs.empty()) throw cannot_choose(samples, "shares no input with " + queries.name());
  return inputs;
}

// The last usable column, unless what follows it looks more like the target. `needed` is the
// number of columns still to be chosen.
Index last_column(Table& samples, Table* queries, const ColumnList& usable,
                  const ColumnList& reserved, std::size_t needed) {
  if (samples.naming() == Naming::datasets) throw cannot_choose(samples, "has no /points");
  Index last = size_of(samples.columns()) - 1;
  while (last > 0 && std::ranges::count(reserved, last) > 0) --last;
  const Column& column = samples.columns()[last];
  if (column.kind == Column::Kind::text && usable.size() < needed) return last;
  if (usable.empty()) throw cannot_choose(samples, "has no column left for a target");
  const bool passed_over = column.kind == Column::Kind::text || column.kind == Column::Kind::empty;
  if (passed_over && usable.back() != last && queries != nullptr &&
      names_correspond(samples, *queries) && queries->find(column.name).empty()) {
    return last;
  }
  return usable.back();
}

void require_sound(const Table& samples, const SampleColumns& chosen, bool text_allowed) {
  ColumnList all = joined(chosen.targets, chosen.inputs);
  if (chosen.weights) all.push_back(*chosen.weights);
  if (chosen.groups) all.push_back(*chosen.groups);
  std::set<Index> seen;
  for (const Index j : all) {
    const auto fault = [&](std::string_view problem) {
      return bad_input(
          fmt::format("{}: {} {}", samples.name(), in_quotes(samples.label(j)), problem));
    };
    if (!seen.insert(j).second) throw fault("is named twice among the inputs and targets");
    const Column::Kind kind = samples.columns()[j].kind;
    if (kind == Column::Kind::empty) throw fault("has no values: choose --inputs and --targets");
    if (kind == Column::Kind::text && !text_allowed && seen.size() <= chosen.targets.size()) {
      throw fault(
          "is text: name a target of numbers with --targets, or learn classes with "
          "barynet train --method sigma-pi");
    }
  }
  if (chosen.inputs.empty()) throw cannot_choose(samples, "has no column left for an input");
}

std::vector<std::string> names_or(const Table& table, const ColumnList& list,
                                  std::vector<std::string> names) {
  for (Index k = 0; k < size_of(list); ++k) {
    if (!table.columns()[list[k]].name.empty()) names[k] = table.columns()[list[k]].name;
  }
  return names;
}

// The samples first, since netCDF queries can answer to their names.
void arrange_files(Table& samples, Table* queries, const ColumnRequest& request) {
  const auto names_in = [](const Table* table) {
    std::vector<std::string> names;
    if (table == nullptr) return names;
    for (const Column& column : table->columns()) {
      if (column.role != Column::Role::value) names.push_back(column.name);
    }
    return names;
  };
  ColumnWishes wishes{
      request.inputs, request.targets, {request.sample_weights, request.groups}, names_in(queries)};
  samples.arrange(wishes);
  if (samples.naming() == Naming::variables && request.inputs.empty() &&
      samples.columns().empty()) {
    throw cannot_choose(samples, no_coordinates);
  }
  wishes.offered = names_in(&samples);
  wishes.is_queries = true;
  if (queries != nullptr) queries->arrange(wishes);
}

std::vector<std::string> numbered(const std::string& stem, Index count) {
  std::vector<std::string> names;
  for (Index k = 1; k <= count; ++k) names.push_back(stem + std::to_string(k));
  return names;
}

}  // namespace

ColumnList named_columns(Table& table, const std::vector<std::string>& names) {
  ColumnList list;
  for (const std::string& name : names) {
    ColumnList found = table.find(name);
    Index number = 0;
    const char* end = name.data() + name.size();
    if (found.empty() && std::from_chars(name.data(), end, number).ptr == end && number >= 1 &&
        number <= size_of(table.columns())) {
      found = {number - 1};
    }
    if (found.empty()) {
      throw bad_input(
          fmt::format("{} has no {}; it has {}", table.name(), in_quotes(name), table.contents()));
    }
    list.insert(list.end(), found.begin(), found.end());
  }
  return list;
}

std::vector<std::string> automatic_input_names(Index count) { return numbered("x", count); }

std::vector<std::string> automatic_target_names(Index count, const std::string& stem) {
  return count == 1 ? std::vector{stem} : numbered(stem, count);
}

SampleColumns choose_columns(Table& samples, Table* queries, const ColumnRequest& request) {
  arrange_files(samples, queries, request);
  SampleColumns chosen;
  ColumnList& inputs = chosen.inputs = named_columns(samples, request.inputs);
  ColumnList& targets = chosen.targets = named_columns(samples, request.targets);
  ColumnList reserved = targets;
  const auto reserve = [&](const std::string& name, std::string_view option) {
    if (name.empty()) return std::optional<Index>();
    const ColumnList found = named_columns(samples, {name});
    if (found.size() != 1) throw bad_input(fmt::format("{} must name one column", option));
    return std::optional(reserved.emplace_back(found[0]));
  };
  chosen.weights = reserve(request.sample_weights, "--sample-weights");
  chosen.groups = reserve(request.groups, "--groups");
  const ColumnList free = without(usable_columns(samples, request), reserved);

  if (has_roles(samples)) {
    if (inputs.empty()) inputs = without(columns_in_role(samples, Column::Role::point), reserved);
    if (targets.empty()) {
      targets = without(without(columns_in_role(samples, Column::Role::value), reserved), inputs);
    }
    if (targets.empty()) {
      throw cannot_choose(samples,
                          samples.is_hdf5() ? "has no /values" : "has no variable for a target");
    }
  } else if (queries != nullptr && !free.empty()) {
    if (inputs.empty()) {
      inputs = without(inputs_in_queries(samples, *queries, free, request), reserved);
    }
    if (targets.empty()) targets = without(free, inputs);
  }
  if (targets.empty()) {
    targets = {request.inputs.empty()
                   ? last_column(samples, queries, free, reserved, 2)
                   : last_column(samples, queries, without(free, inputs), reserved, 1)};
    if (request.inputs.empty()) inputs = without(inputs, targets);
  }
  if (inputs.empty()) inputs = without(free, targets);

  require_sound(samples, chosen, request.text_allowed);
  chosen.input_names = names_or(samples, inputs, automatic_input_names(size_of(inputs)));
  chosen.target_names = names_or(samples, targets, automatic_target_names(size_of(targets)));
  return chosen;
}

}  // namespace barynet
