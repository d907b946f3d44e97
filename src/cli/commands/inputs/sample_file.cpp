#include "sample_file.hpp"

#include <fmt/format.h>

#include "barynet/io/text.hpp"
#include "barynet/network/axis_map.hpp"
#include "input_files.hpp"

namespace barynet {
namespace {

std::string labels_of(const Table& table, const std::vector<Index>& columns) {
  std::vector<std::string> labels;
  for (const Index j : columns) labels.push_back(table.label(j));
  return listed(labels);
}

// As the option would have to give them: by name where that is unambiguous, else by number.
std::string option_text(const Table& table, const std::vector<Index>& columns) {
  std::map<std::string, int> uses;
  for (const Column& column : table.columns()) ++uses[column.name];
  std::vector<std::string> parts;
  for (const Index j : columns) {
    if (table.naming() == Naming::variables) {
      const std::string& variable = table.columns()[j].source;
      if (parts.empty() || parts.back() != variable) parts.push_back(variable);
      continue;
    }
    const std::string& name = table.columns()[j].name;
    const bool plain = !name.empty() && uses[name] == 1 && name.find(',') == std::string::npos;
    parts.push_back(plain ? name : std::to_string(j + 1));
  }
  return fmt::format("{}", fmt::join(parts, ","));
}

}  // namespace

ColumnRequest column_request(const Settings& settings) {
  ColumnRequest request;
  request.inputs = settings.list(option::inputs);
  request.targets = settings.list(option::targets);
  if (settings.has(option::sample_weights))
    request.sample_weights = settings.text(option::sample_weights);
  if (settings.has(option::groups)) request.groups = settings.text(option::groups);
  return request;
}

SampleFile open_samples(Job& job, const ColumnRequest& request, Table* queries) {
  return choose_samples(job, samples_file(job).open(job.world(), job.console()), request, queries);
}

SampleFile choose_samples(Job& job, std::unique_ptr<Table> opened, const ColumnRequest& request,
                          Table* queries) {
  Settings& settings = job.settings();
  SampleFile file{std::move(opened), {}};
  Table& table = *file.table;
  const SampleColumns& columns = file.columns = choose_columns(table, queries, request);
  std::vector<Index> taken = columns.inputs;
  taken.insert(taken.end(), columns.targets.begin(), columns.targets.end());
  if (columns.weights) taken.push_back(*columns.weights);
  if (columns.groups) taken.push_back(*columns.groups);
  file.rows = table.count_rows(taken);
  if (file.rows == 0) throw bad_input(table.name() + " has no rows");
  if (size_of(columns.inputs) > max_dimension) {
    throw bad_input(fmt::format("{}: {} inputs pass the limit of {}; it has {}", table.name(),
                                columns.inputs.size(), max_dimension, table.contents()));
  }
  if (request.inputs.empty()) settings.resolve(option::inputs, option_text(table, columns.inputs));
  if (request.targets.empty()) {
    settings.resolve(option::targets, option_text(table, columns.targets));
  }
  job.console().note(fmt::format("samples: {} rows of {}; inputs {}; targets {}", file.rows,
                                 table.name(), labels_of(table, columns.inputs),
                                 labels_of(table, columns.targets)));
  std::vector<Index> unused_times;
  for (Index j = 0; j < size_of(table.columns()); ++j) {
    if (table.columns()[j].kind == Column::Kind::time && std::ranges::count(taken, j) == 0) {
      unused_times.push_back(j);
    }
  }
  if (!unused_times.empty() && request.inputs.empty()) {
    job.console().note("dates are inputs only if --inputs or the queries name them: " +
                       labels_of(table, unused_times));
  }
  const Index last = size_of(table.columns()) - 1;
  if (!request.text_allowed && request.targets.empty() && queries == nullptr &&
      columns.groups != last && table.columns()[last].kind == Column::Kind::text) {
    job.console().note(
        fmt::format("the last column, {}, is text: barynet train --method sigma-pi learns classes",
                    in_quotes(table.label(last))));
  }
  return file;
}

ModelOptions options_for(Job& job, const SampleFile& file, ModelOptions options) {
  const SampleColumns& chosen = file.columns;
  options.columns = {chosen.input_names, chosen.target_names,
                     file.table->is_grid(size_of(chosen.inputs))};
  for (Index k = size_of(chosen.inputs) - 1; k >= 0; --k) {
    const Heading heading = file.table->heading(chosen.inputs[k]);
    if (heading == Heading::east) options.columns.east = chosen.input_names[k];
    if (heading == Heading::north) options.columns.north = chosen.input_names[k];
  }
  if (const Option angles = option::model_option("angles"); !job.settings().given(angles)) {
    std::vector<std::string> variables;
    for (const Index j : chosen.targets) {
      const Column& column = file.table->columns()[j];
      if (file.table->is_direction(j) && std::ranges::count(variables, column.source) == 0)
        variables.push_back(column.source);
    }
    if (!variables.empty()) {
      job.console().note("directions, unless --angles is none: " + listed(variables));
      options.angles = std::move(variables);
      job.settings().resolve(angles, barynet::option_text(options, angles.name));
    }
  }
  static_cast<void>(AxisMap(options));
  return options;
}

Samples read_samples(Job& job, const SampleFile& file) {
  job.console().phase("read samples");
  std::vector<std::vector<Index>> lists{file.columns.inputs, file.columns.targets};
  if (file.columns.weights) lists.push_back({*file.columns.weights});
  std::vector<Matrix> parts = read_share(job.world(), *file.table, lists);
  parts.resize(3);
  Samples samples{std::move(parts[0]), std::move(parts[1]), std::move(parts[2])};
  if (const auto groups = file.columns.groups) {
    const Share share = even_share(file.rows, job.world().rank(), job.world().size());
    job.world().together([&] {
      samples.groups = read_labels(*file.table, *groups, {share.first, share.count});
    });
  }
  return samples;
}

}  // namespace barynet
