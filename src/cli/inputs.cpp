#include "inputs.hpp"

namespace barynet {

std::pair<SampleFile, std::unique_ptr<QuerySource>> open_inputs(Job& job) {
  Settings& settings = job.settings();
  job.console().phase("open");
  const ColumnRequest request = column_request(settings);
  if (!settings.prefers(option::queries, option::grid)) {
    SampleFile samples = open_samples(job, request, nullptr);
    auto grid = grid_queries(job, samples.columns.input_names);
    return {std::move(samples), std::move(grid)};
  }
  if (settings.has(option::bounds)) job.console().note("bounds are for a grid, so they are unused");
  const std::string& location = settings.text(option::queries);
  auto sample_table = open_table(job.world(), settings.text(option::samples), job.console(),
                                 hints_for_samples(job.world(), location));
  auto table =
      open_table(job.world(), location, job.console(), hints_for_queries(*sample_table, request));
  SampleFile samples = choose_samples(job, std::move(sample_table), request, table.get());
  const QueryColumns columns = match_columns(*samples.table, samples.columns, *table, request);
  auto queries = file_queries(job, std::move(table), columns, samples.columns);
  return {std::move(samples), std::move(queries)};
}

std::unique_ptr<QuerySource> open_queries_for(Job& job, const ModelFile& file) {
  Settings& settings = job.settings();
  if (!settings.prefers(option::queries, option::grid)) {
    return grid_queries(job, file.columns().input_names);
  }
  auto table =
      open_table(job.world(), settings.text(option::queries), job.console(), file.query_hints());
  const QueryColumns columns = file.match(*table, column_request(settings));
  return file_queries(job, std::move(table), columns, file.columns());
}

}  // namespace barynet
