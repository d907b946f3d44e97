#include "training_set.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "barynet/io/categories.hpp"
#include "barynet/io/text.hpp"
#include "commands.hpp"

namespace barynet::sigma_pi {
namespace {

enum class TargetType { automatic, labels, numbers };

// Up to this many values, numbers mixed with words are categories and whole targets are classes.
constexpr Index few_categories = 20;

Matrix gather_rows(const Communicator& world, Matrix own) {
  if (world.size() == 1) return own;
  return {world.all_gather<double>(own.flat()).items, own.columns()};
}

// A column stops listing its categories once it has `most`. In `numeric_labels`, "null" and "none"
// are missing, as they are among numbers.
CodedColumns read_categories(const Communicator& world, const Table& table,
                             const std::vector<Index>& columns, Index most,
                             const std::set<Index>& numeric_labels = {}) {
  const Index width = size_of(columns);
  const Share share = even_share(table.count_rows(columns), world.rank(), world.size());
  std::vector<CategoryList> lists(width, CategoryList(most));
  Matrix codes;
  world.together([&] {
    codes = Matrix(share.count, width);
    const Index step = std::max<Index>(4096, (Index{1} << 18) / width);
    for (Index done = 0; done < share.count; done += step) {
      const TextCells cells =
          table.read_text(columns, {share.first + done, std::min(step, share.count - done)});
      for (Index i = 0; i < cells.rows(); ++i) {
        for (Index j = 0; j < width; ++j) {
          const bool absent = numeric_labels.contains(columns[j]) && is_missing_cell(cells(i, j));
          codes(done + i, j) = absent ? missing : lists[j].code(cells(i, j));
        }
      }
    }
  });
  CodedColumns coded;
  std::vector<std::vector<double>> places(width);
  for (Index j = 0; j < width; ++j) coded.columns.push_back({"", lists[j].merge(world, places[j])});
  for (Index i = 0; i < share.count; ++i) {
    for (Index j = 0; j < width; ++j) {
      if (codes(i, j) >= 0) codes(i, j) = places[j][static_cast<Index>(codes(i, j))];
    }
  }
  coded.cells = gather_rows(world, std::move(codes));
  return coded;
}

// Reads the columns that are not in `text`. One of few values that has words among its numbers,
// such as 2, 3 and 5more, moves to `text`; in one of many values a word is the reader's error.
Matrix read_numeric(const Communicator& world, const Table& table,
                    const std::vector<Index>& columns, std::set<Index>& text) {
  std::vector<Index> numeric;
  std::ranges::copy_if(columns, std::back_inserter(numeric),
                       [&](Index j) { return !text.contains(j); });
  if (numeric.empty()) return {};
  try {
    return gather_rows(world, std::move(read_share(world, table, {numeric})[0]));
  } catch (const Error& error) {
    if (error.fault() != Fault::bad_input) throw;
    const CodedColumns listed = read_categories(world, table, numeric, few_categories + 1);
    const std::size_t before = text.size();
    for (Index k = 0; k < size_of(numeric); ++k) {
      const auto& cells = listed.columns[k].categories;
      const auto is_number = [](const std::string& cell) { return parse_number(cell).has_value(); };
      if (size_of(cells) <= few_categories && !std::ranges::all_of(cells, is_number)) {
        text.insert(numeric[k]);
      }
    }
    if (text.size() == before) throw;
  }
  return read_numeric(world, table, columns, text);
}

CodedColumns read_columns(const Communicator& world, const Table& table,
                          const std::vector<Index>& columns, const std::vector<std::string>& names,
                          std::set<Index> text, bool as_labels = false) {
  std::set<Index> numeric_labels;
  for (const Index j : columns) {
    if (table.columns()[j].kind == barynet::Column::Kind::text) text.insert(j);
    // As written, since 1.10 and 007 are other labels than 1.1 and 7.
    if (as_labels && table.is_text() && text.insert(j).second) numeric_labels.insert(j);
  }
  Matrix numbers = read_numeric(world, table, columns, text);
  std::vector<Index> worded;
  std::ranges::copy_if(columns, std::back_inserter(worded),
                       [&](Index j) { return text.contains(j); });
  CodedColumns words;
  if (!worded.empty()) words = read_categories(world, table, worded, max_flags + 1, numeric_labels);

  CodedColumns all;
  std::vector<std::pair<const Matrix*, Index>> sources;
  for (Index k = 0, next_word = 0; k < size_of(columns); ++k) {
    all.columns.push_back({names[k], {}});
    if (text.contains(columns[k])) {
      all.columns[k].categories = std::move(words.columns[next_word].categories);
      sources.emplace_back(&words.cells, next_word++);
    } else {
      sources.emplace_back(&numbers, k - next_word);
    }
  }
  if (worded.empty() || worded.size() == columns.size()) {
    all.cells = std::move(worded.empty() ? numbers : words.cells);
    return all;
  }
  all.cells = Matrix(numbers.rows(), size_of(columns));
  for (Index i = 0; i < numbers.rows(); ++i) {
    for (Index k = 0; const auto& [matrix, j] : sources) all.cells(i, k++) = (*matrix)(i, j);
  }
  return all;
}

// A text column that differs in most rows holds names, from which nothing carries to new rows.
void drop_name_columns(Job& job, TrainingSet& set, const std::set<Index>& forced) {
  SampleColumns& chosen = set.file.columns;
  SampleColumns kept{{}, chosen.targets, {}, {}, chosen.target_names};
  std::vector<Index> places;
  std::vector<Column> columns;
  for (Index k = 0; k < size_of(chosen.inputs); ++k) {
    const Column& column = set.inputs.columns[k];
    const Index count = size_of(column.categories);
    if (count > max_flags && forced.contains(chosen.inputs[k])) {
      throw bad_input(fmt::format("{}: {} passes the limit of {} categories",
                                  set.file.table->name(), in_quotes(column.name), max_flags));
    }
    const bool names = count > std::clamp(set.file.rows / 2, few_categories, max_flags);
    if (names && !forced.contains(chosen.inputs[k])) {
      job.console().note(fmt::format("left out {}: its texts seldom repeat; --categories keeps it",
                                     in_quotes(column.name)));
      continue;
    }
    places.push_back(k);
    columns.push_back(column);
    kept.inputs.push_back(chosen.inputs[k]);
    kept.input_names.push_back(column.name);
  }
  if (places.size() == chosen.inputs.size()) return;
  if (places.empty()) throw bad_input(set.file.table->name() + " has no input left");
  Matrix cells(set.file.rows, size_of(places));
  for (Index i = 0; i < cells.rows(); ++i) {
    for (Index k = 0; k < cells.columns(); ++k) cells(i, k) = set.inputs.cells(i, places[k]);
  }
  set.inputs = {std::move(columns), std::move(cells)};
  set.request.inputs.clear();
  chosen = std::move(kept);
}

// Turns a numeric target into classes, if it is wanted or looks like codes: a few whole numbers
// that each recur.
void find_classes(CodedColumns& targets, Index target, bool wanted) {
  std::set<double> values;
  for (Index i = 0; i < targets.cells.rows(); ++i) {
    const double value = targets.cells(i, target);
    if (std::isnan(value)) continue;
    values.insert(value + 0.0);
    if (!wanted && (value != std::trunc(value) || size_of(values) > few_categories)) return;
  }
  if (!wanted && values.size() > 2 && 4 * size_of(values) > targets.cells.rows()) return;
  const std::vector<double> sorted(values.begin(), values.end());
  for (const double value : sorted) {
    targets.columns[target].categories.push_back(fmt::to_string(value));
  }
  for (Index i = 0; i < targets.cells.rows(); ++i) {
    double& cell = targets.cells(i, target);
    if (std::isnan(cell)) continue;
    cell = static_cast<double>(std::ranges::lower_bound(sorted, cell) - sorted.begin());
  }
}

void settle_targets(Job& job, CodedColumns& targets, TargetType type) {
  // A ring is asked for to compute numbers in.
  const bool guess = type == TargetType::automatic && !job.settings().has(option::ring);
  for (Index k = 0; k < size_of(targets.columns); ++k) {
    const Column& target = targets.columns[k];
    if (target.is_text()) {
      if (size_of(target.categories) > max_flags) {
        throw bad_input(
            fmt::format("{} passes the limit of {} labels", in_quotes(target.name), max_flags));
      }
      if (type != TargetType::numbers) continue;
      throw job.settings().fault(option::target_type, in_quotes(target.name) + " holds text");
    }
    if (guess || type == TargetType::labels) find_classes(targets, k, !guess);
    if (guess && target.is_text()) {
      job.console().note(fmt::format(
          "{} has {} whole values, taken as classes; --target-type numbers says otherwise",
          in_quotes(target.name), target.categories.size()));
    }
  }
}

}  // namespace

Samples TrainingSet::samples(Index target) const {
  std::vector<double> values(file.rows);
  for (Index i = 0; i < file.rows; ++i) values[i] = targets.cells(i, target);
  return {inputs.columns, inputs.cells, targets.columns[target], std::move(values)};
}

TrainingSet read_training_set(Job& job) {
  using enum TargetType;
  const TargetType type = job.settings().has(option::target_type)
                              ? job.settings().choice<TargetType>(
                                    option::target_type,
                                    {{"auto", automatic}, {"labels", labels}, {"numbers", numbers}})
                              : automatic;
  TrainingSet set;
  set.request = column_request(job.settings());
  set.request.text_allowed = true;
  job.console().phase("open");
  set.file = open_samples(job, set.request, nullptr);
  Table& table = *set.file.table;
  const std::vector<Index> named = named_columns(table, job.settings().list(option::categories));
  const std::set<Index> forced(named.begin(), named.end());

  job.console().phase("read samples");
  const SampleColumns& chosen = set.file.columns;
  set.inputs = read_columns(job.world(), table, chosen.inputs, chosen.input_names, forced);
  set.targets = read_columns(job.world(), table, chosen.targets, chosen.target_names, forced,
                             type == TargetType::labels);
  drop_name_columns(job, set, forced);
  settle_targets(job, set.targets, type);

  std::vector<std::string> categorical;
  for (const Column& column : set.inputs.columns) {
    if (column.is_text()) categorical.push_back(column.name);
  }
  if (!categorical.empty() && categorical.size() < chosen.inputs.size()) {
    job.console().note("inputs of categories: " + listed(categorical));
  }
  return set;
}

}  // namespace barynet::sigma_pi
