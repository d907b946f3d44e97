#include "inputs.hpp"

#include "barynet/io/text.hpp"
#include "input_files.hpp"

namespace barynet {
namespace {

void note_ignored(Job& job, const std::vector<std::string>& columns) {
  if (columns.empty()) return;
  job.console().note("in both files, but neither an input nor a target: " + listed(columns));
}

}  // namespace

std::pair<SampleFile, std::unique_ptr<QuerySource>> open_inputs(Job& job) {
  Settings& settings = job.settings();
  job.console().phase("open");
  const ColumnRequest request = column_request(settings);
  if (!wants_query_file(settings)) {
    SampleFile samples = open_samples(job, request, nullptr);
    auto grid = grid_queries(job, samples.columns.input_names);
    return {std::move(samples), std::move(grid)};
  }
  if (settings.has(option::bounds)) job.console().note("bounds are for a grid, so they are unused");
  if (settings.text(option::samples) == "-" && settings.text(option::queries) == "-") {
    throw bad_input("standard input can hold the samples or the queries, but not both");
  }
  const TableFile sample_file = samples_file(job);
  const TableFile query_file = queries_file(job, sample_file.is_text());
  auto sample_table =
      sample_file.open(job.world(), job.console(), query_file.hints_for_samples(job.world()));
  auto table =
      query_file.open(job.world(), job.console(), hints_for_queries(*sample_table, request));
  SampleFile samples = choose_samples(job, std::move(sample_table), request, table.get());
  const QueryColumns columns = match_columns(*samples.table, samples.columns, *table, request);
  note_ignored(job, ignored_in_both(*samples.table, samples.columns, *table));
  auto queries = file_queries(job, std::move(table), columns, samples.columns);
  return {std::move(samples), std::move(queries)};
}

std::pair<std::unique_ptr<Table>, QueryColumns> match_queries(Job& job, const ModelFile& file) {
  auto table = queries_file(job, false).open(job.world(), job.console(), file.query_hints());
  ColumnRequest request = column_request(job.settings());
  request.text_allowed = file.method() == Method::sigma_pi;
  QueryColumns columns = file.match(*table, request);
  note_ignored(job, file.ignored_in(*table));
  return {std::move(table), std::move(columns)};
}

std::unique_ptr<QuerySource> open_queries_for(Job& job, const ModelFile& file) {
  Settings& settings = job.settings();
  if (!wants_query_file(settings)) {
    return grid_queries(job, file.columns().input_names);
  }
  auto [table, columns] = match_queries(job, file);
  return file_queries(job, std::move(table), columns, file.columns());
}

}  // namespace barynet
