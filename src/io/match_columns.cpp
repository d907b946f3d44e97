#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "barynet/io/text.hpp"
#include "column_lists.hpp"

namespace barynet {
namespace {

// The queries' columns under the names that the user gave, if they have them all.
std::optional<ColumnList> as_requested(Table& queries, const std::vector<std::string>& names,
                                       std::size_t count) {
  ColumnList list;
  for (const std::string& name : names) {
    const ColumnList found = queries.find(name);
    list.insert(list.end(), found.begin(), found.end());
  }
  return list.size() == count ? std::optional(list) : std::nullopt;
}

QueryColumns match_by_name(const SampleColumns& chosen, Table& queries) {
  QueryColumns matched;
  for (const std::string& name : chosen.input_names) {
    const ColumnList found = queries.find(name);
    if (found.size() != 1) {
      throw bad_input(fmt::format("{} lacks the input {}; it has {}", queries.name(),
                                  in_quotes(name), queries.contents()));
    }
    matched.inputs.push_back(found[0]);
  }
  for (const std::string& name : chosen.target_names) {
    const ColumnList found = queries.find(name);
    matched.truths.push_back(found.size() == 1 ? std::optional(found[0]) : std::nullopt);
  }
  return matched;
}

// The query column for each sample column, where two lists of columns run in step.
QueryColumns match_in_step(const SampleColumns& chosen, const ColumnList& in_samples,
                           const ColumnList& in_queries) {
  std::map<Index, Index> partner;
  for (std::size_t k = 0; k < in_samples.size(); ++k) partner[in_samples[k]] = in_queries[k];
  QueryColumns matched;
  for (const Index j : chosen.inputs) matched.inputs.push_back(partner.at(j));
  for (const Index j : chosen.targets) {
    matched.truths.push_back(partner.contains(j) ? std::optional(partner[j]) : std::nullopt);
  }
  return matched;
}

QueryColumns match_by_position(const Table& samples, const SampleColumns& chosen,
                               const Table& queries, const ColumnRequest& request) {
  const ColumnList& inputs = chosen.inputs;
  if (has_roles(queries)) {
    const ColumnList points = columns_in_role(queries, Column::Role::point);
    const ColumnList values = columns_in_role(queries, Column::Role::value);
    if (points.size() == inputs.size()) {
      // Nothing says that /values holds a target that the user picked from several.
      const bool only_targets =
          request.targets.empty() ||
          without(usable_columns(samples, request), joined(inputs, chosen.targets)).empty();
      return only_targets && values.size() == chosen.targets.size()
                 ? match_in_step(chosen, joined(inputs, chosen.targets), joined(points, values))
                 : match_in_step(chosen, inputs, points);
    }
  } else if (queries.naming() != Naming::datasets) {
    const ColumnList plain = usable_columns(queries, request);
    const auto is_number = [&](Index j) {
      return samples.columns()[j].kind == Column::Kind::number;
    };
    const ColumnList offered = std::ranges::all_of(inputs, is_number)
                                   ? plain
                                   : merged(plain, columns_of_kind(queries, Column::Kind::time));
    ColumnList taken = joined(inputs, chosen.targets);
    ColumnList all = joined(without(usable_columns(samples, request), taken), taken);
    ColumnList leading = inputs;
    if (samples.naming() != Naming::datasets) {
      for (ColumnList* list : {&leading, &taken, &all}) std::ranges::sort(*list);
    }
    // The queries hold the inputs alone, the targets as well, or all that the samples hold.
    for (const ColumnList* list : {&leading, &all, &taken}) {
      if (list->size() == offered.size()) return match_in_step(chosen, *list, offered);
    }
  }
  throw bad_input(fmt::format("{} does not match the {} of {} ({}); it has {}", queries.name(),
                              counted(size_of(inputs), "input"), samples.name(),
                              listed(chosen.input_names), queries.contents()));
}

// Positions must not overrule the names that both files do share.
void require_names_in_place(const Table& samples, const SampleColumns& chosen, Table& queries,
                            const QueryColumns& matched) {
  for (std::size_t k = 0; k < chosen.inputs.size(); ++k) {
    const std::string& name = samples.columns()[chosen.inputs[k]].name;
    const ColumnList found = name.empty() ? ColumnList() : queries.find(name);
    if (found.size() != 1 || found[0] == matched.inputs[k]) continue;
    throw bad_input(
        fmt::format("{} has {} in another place than {}, and lacks other inputs of {}; it has {}",
                    queries.name(), in_quotes(name), samples.name(), listed(chosen.input_names),
                    queries.contents()));
  }
}

// Of rows from all over the table. Infinite if it has none, as a saved model's has not.
double largest_size(const Table& table, Index column) {
  const Index rows = table.count_rows({&column, 1});
  const Index stride = 1 + rows / 64;
  const Matrix numbers =
      numbers_or_nan(table, {&column, 1}, {0, (rows + stride - 1) / stride, stride});
  double largest = rows > 0 ? 0 : infinity;
  for (const double x : numbers.flat()) largest = std::max(largest, std::abs(x));
  return largest;
}

// Plain numbers beside dates are seconds since 1970. Beside netCDF's they could be in its units.
void require_like_times(const Table& dated, Index dates, const Table& plain, Index numbers) {
  // Years, a spreadsheet's days and 20240301 are all below this, and seconds since 1974 above.
  constexpr double least_seconds = 1e8;
  const bool is_ambiguous =
      dated.naming() == Naming::variables || plain.naming() == Naming::variables ||
      (largest_size(plain, numbers) < least_seconds && largest_size(dated, dates) >= least_seconds);
  if (!is_ambiguous) return;
  throw bad_input(
      fmt::format("{} is a date in {}, but a plain number in {}: give dates in both, "
                  "as ISO 8601 text or in CF units of the standard calendar",
                  in_quotes(dated.label(dates)), dated.name(), plain.name()));
}

}  // namespace

ReadingHints hints_for_queries(const Table& samples, Index inputs) {
  const auto is_named_zero = [](const Column& column) { return column.name == "0"; };
  return {.queries = true,
          .numbered_header = samples.naming() == Naming::header &&
                             std::ranges::any_of(samples.columns(), is_named_zero),
          .one_comma_column = inputs == 1 && samples.has_decimal_commas()};
}

ReadingHints hints_for_queries(const Table& samples, const ColumnRequest& request) {
  if (!request.inputs.empty()) return hints_for_queries(samples, size_of(request.inputs));
  const Index reserved =
      std::max<Index>(size_of(request.targets), 1) + (request.sample_weights.empty() ? 0 : 1);
  return hints_for_queries(samples, size_of(usable_columns(samples, request)) - reserved);
}

QueryColumns match_columns(const Table& samples, const SampleColumns& chosen, Table& queries,
                           const ColumnRequest& request) {
  queries.arrange({chosen.input_names, chosen.target_names, {}, {}, true});
  QueryColumns matched;
  if (const auto inputs = as_requested(queries, request.inputs, chosen.inputs.size())) {
    SampleColumns targets_alone = chosen;
    targets_alone.input_names.clear();
    matched = {*inputs, match_by_name(targets_alone, queries).truths};
  } else if (names_correspond(samples, queries)) {
    matched = match_by_name(chosen, queries);
    const bool unnamed_values =
        queries.naming() == Naming::automatic &&
        std::ranges::none_of(matched.truths, [](auto j) { return bool(j); });
    if (unnamed_values &&
        columns_in_role(queries, Column::Role::point).size() == chosen.inputs.size()) {
      matched.truths = match_by_position(samples, chosen, queries, request).truths;
    }
  } else {
    matched = match_by_position(samples, chosen, queries, request);
    require_names_in_place(samples, chosen, queries, matched);
  }
  for (std::size_t k = 0; k < chosen.inputs.size(); ++k) {
    const Index own = chosen.inputs[k];
    const Index other = matched.inputs[k];
    const std::pair kinds{samples.columns()[own].kind, queries.columns()[other].kind};
    using enum Column::Kind;
    if (kinds == std::pair{time, number}) require_like_times(samples, own, queries, other);
    if (kinds == std::pair{number, time}) require_like_times(queries, other, samples, own);
  }
  if (const auto truths = as_requested(queries, request.targets, chosen.targets.size())) {
    matched.truths.assign(truths->begin(), truths->end());
  }
  const ColumnList usable = without(usable_columns(queries, request), matched.inputs);
  for (auto& truth : matched.truths) {
    if (truth && !std::ranges::binary_search(usable, *truth)) truth.reset();
  }
  return matched;
}

std::vector<std::string> ignored_in_both(const Table& samples, const SampleColumns& chosen,
                                         const Table& queries) {
  ColumnList used = joined(chosen.inputs, chosen.targets);
  for (const auto reserved : {chosen.weights, chosen.groups}) {
    if (reserved) used.push_back(*reserved);
  }
  std::vector<std::string> names;
  for (const Index j : without(columns_also_in(samples, queries), used)) {
    if (samples.columns()[j].kind != Column::Kind::index) names.push_back(samples.label(j));
  }
  return names;
}

}  // namespace barynet
