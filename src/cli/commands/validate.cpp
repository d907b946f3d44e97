#include "barynet/study/validation.hpp"
#include "commands/inputs/judged_places.hpp"
#include "commands/inputs/query_source.hpp"
#include "commands/inputs/sample_file.hpp"
#include "commands/sigma_pi/commands.hpp"
#include "method.hpp"
#include "options/option_values.hpp"
#include "runtime/batches.hpp"
#include "training_run.hpp"
#include "validation_report.hpp"

namespace barynet {
namespace {

void run_validate(Job& job) {
  Settings& settings = job.settings();
  if (given_method(settings) == Method::sigma_pi) {
    refuse_simplex_options(job);
    return sigma_pi::run_validate(job);
  }
  if (has_fewer_channels(settings)) {
    throw settings.fault(option::channels,
                         "leaving a sample out needs a channel at each; to test "
                         "fewer, predict at queries that hold the targets");
  }
  ModelOptions options = model_options(settings);
  ResultLayout layout = requested_outputs(settings);
  const bool writes = settings.has(option::output);
  if (settings.has(option::write) && !writes)
    throw settings.fault(option::write, "it needs --output");

  const JudgedInputs inputs = JudgedInputs::open(job);
  const SampleFile& file = inputs.samples;
  const SampleColumns& chosen = file.columns;
  options = options_for(job, file, std::move(options));
  const AxisMap map(options);
  map.check_extras(layout.extras);
  const auto rows = file_queries(
      job, file.table, {chosen.inputs, {chosen.targets.begin(), chosen.targets.end()}}, chosen);
  layout.queries = layout.samples = file.rows;
  layout.inputs = chosen.input_names;
  layout.targets = chosen.target_names;
  layout.echoed = rows->echoed();
  std::optional<ResultWriter> result;
  if (writes) result.emplace(job.world(), job.destination(), layout);

  Samples samples = read_samples(job, file);
  ValidationReport report(job.world(), layout.targets, samples, map);
  const Matrix places = inputs.queries ? inputs.draw_queries(job, samples.points, options)
                                       : places_in_hull(job.world(), samples.points, options);
  const auto add = [&](Rows range, const auto& predict) {
    job.console().phase("read queries");
    const QueryBatch batch = rows->read(job.world(), range);
    const Prediction prediction = predict(batch.points);
    job.console().phase("write");
    report.add(range.first, batch, prediction);
    if (result) result->append(batch, prediction);
  };
  if (chosen.groups) {
    const Share own = even_share(file.rows, job.world().rank(), job.world().size());
    add({own.first, own.count}, [&](MatrixView) {
      return leave_groups_out(job.world(), samples, options, layout.extras, job.console());
    });
  }
  // Leaving the groups out has made the same notes on the samples.
  Model model(job.world(), std::move(samples), options,
              chosen.groups ? Reporter::silent() : job.console());
  if (!chosen.groups) {
    for_each_batch(job, "validate", file.rows, model.batch_size(layout.extras), [&](Rows range) {
      add(range, [&](MatrixView points) { return model.leave_one_out(points, layout.extras); });
    });
  }
  const std::vector<double> expected = can_estimate_errors(options)
                                           ? model.expected_rmse(places)
                                           : std::vector<double>(model.targets(), missing);
  if (result) {
    result->add_by_target("/expected_rmse", expected);
    result->commit(record_with(job, model));
  }
  note_lowered(job, model);
  job.print_report(report.text(job.world(), chosen.groups.has_value(), expected,
                               inputs.queries ? "at the queries" : "over the hull"));
}

}  // namespace

Command validate_command() {
  return {
      "validate", "the error on samples left out of training",
      "barynet validate --samples wells.csv --degree 2",
      options_of(option::sample_group,
                 std::array{Option{"output", "FILE", "the left-out predictions, .h5 or .csv", "",
                                   Option::Kind::output},
                            option::write, option::overwrite, option::copy_limit, option::method,
                            option::channels, option::sample_weights, option::groups,
                            option::queries, option::grid, option::cell, option::bounds},
                 option::model_group(), option::sigma_pi_group()),
      run_validate};
}

}  // namespace barynet
