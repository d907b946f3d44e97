#include <cmath>

#include "batches.hpp"
#include "method.hpp"
#include "option_values.hpp"
#include "prediction_report.hpp"
#include "query_source.hpp"
#include "sample_file.hpp"
#include "sigma_pi/commands.hpp"

namespace barynet {
namespace {

// Around the samples that have all their coordinates.
Bounds box_around(const Communicator& world, MatrixView points) {
  Bounds box{std::vector(points.columns(), infinity), std::vector(points.columns(), -infinity)};
  for (Index i = 0; i < points.rows(); ++i) {
    if (std::ranges::any_of(points.row(i), [](double x) { return std::isnan(x); })) continue;
    for (Index j = 0; j < points.columns(); ++j) {
      box.lower[j] = std::min(box.lower[j], points(i, j));
      box.upper[j] = std::max(box.upper[j], points(i, j));
    }
  }
  world.min_each(box.lower);
  world.max_each(box.upper);
  return box;
}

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
  auto table = open_table(job.world(), settings.text(option::queries), job.console());
  SampleFile samples = open_samples(job, request, table.get());
  const QueryColumns columns = match_columns(*samples.table, samples.columns, *table, request);
  auto queries = file_queries(job, std::move(table), columns, samples.columns);
  return {std::move(samples), std::move(queries)};
}

Model build_model(Job& job, const SampleFile& file, QuerySource& queries,
                  const ModelOptions& options) {
  const Communicator& world = job.world();
  Samples samples = read_samples(job, file);
  if (queries.needs_bounds()) queries.set_bounds(box_around(world, samples.points));
  const Matrix expected = world.size() > 1 ? queries.subsample(world) : Matrix();
  return {world.handle(), std::move(samples), options, job.console(), expected, queries.size()};
}

void predict_from_model(Job& job) {
  job.console().phase("open");
  const SavedModel model = open_model(job.world(), job.settings().text(option::model));
  if (model.method != Method::sigma_pi) throw bad_input("--model takes only sigma-pi models");
  note_unused(job, option::model_group, "by a sigma-pi model");
  sigma_pi::run_predict(job, *model.file);
}

void run_predict(Job& job) {
  if (!job.settings().prefers(option::samples, option::model)) return predict_from_model(job);
  const ModelOptions options = model_options(job.settings());
  ResultLayout layout = requested_outputs(job.settings());
  const auto inputs = open_inputs(job);
  const SampleFile& samples = inputs.first;
  QuerySource& queries = *inputs.second;
  layout.queries = queries.size();
  layout.samples = samples.rows;
  layout.inputs = samples.columns.input_names;
  layout.targets = samples.columns.target_names;
  layout.echoed = queries.echoed();
  ResultWriter result(job.world(), job.destination(), layout);

  Model model = build_model(job, samples, queries, options);
  PredictionReport report(layout.targets, queries.truth_targets());
  for_each_batch(job, "predict", queries.size(), model.batch_size(), [&](Rows rows) {
    job.console().phase("read queries");
    const QueryBatch batch = queries.read(job.world(), rows);
    const Prediction prediction = model.predict(batch.points, layout.extras);
    job.console().phase("write");
    report.add(batch, prediction);
    result.append(batch, prediction);
  });

  RunRecord run = job.record();
  run.attributes["scales"] = std::vector(model.scales().begin(), model.scales().end());
  run.per_rank["samples_held"] = model.samples_held();
  run.per_rank["queries_owned"] = model.queries_owned();
  result.commit(run);
  report.print(job);
}

}  // namespace

Command predict_command() {
  return {"predict", "values at query points, from samples or a model",
          "barynet predict --samples wells.csv --grid 400x300 --output map.csv",
          options_of(
              {option::samples, option::model, option::queries, option::grid, option::bounds,
               option::inputs, option::targets, option::output, option::write, option::overwrite},
              option::model_group),
          run_predict};
}

}  // namespace barynet
