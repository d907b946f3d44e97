#include "batches.hpp"
#include "method.hpp"
#include "option_values.hpp"
#include "query_source.hpp"
#include "sample_file.hpp"
#include "sigma_pi/commands.hpp"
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
  const ModelOptions options = model_options(settings);
  ResultLayout layout = requested_outputs(settings);
  const bool writes = settings.has(option::output);
  if (settings.has(option::write) && !writes)
    throw settings.fault(option::write, "it needs --output");

  job.console().phase("open");
  const SampleFile file = open_samples(job, column_request(settings), nullptr);
  const SampleColumns& chosen = file.columns;
  const auto rows = file_queries(
      job, file.table, {chosen.inputs, {chosen.targets.begin(), chosen.targets.end()}}, chosen);
  layout.queries = layout.samples = file.rows;
  layout.inputs = chosen.input_names;
  layout.targets = chosen.target_names;
  layout.echoed = rows->echoed();
  std::optional<ResultWriter> result;
  if (writes) result.emplace(job.world(), job.destination(), layout);

  Samples samples = read_samples(job, file);
  ValidationReport report(job.world(), layout.targets, samples);
  Model model(job.world().handle(), std::move(samples), options, job.console());
  for_each_batch(job, "validate", file.rows, model.batch_size(layout.extras), [&](Rows range) {
    job.console().phase("read queries");
    const QueryBatch batch = rows->read(job.world(), range);
    const Prediction prediction = model.leave_one_out(batch.points, layout.extras);
    job.console().phase("write");
    report.add(range.first, batch, prediction);
    if (result) result->append(batch, prediction);
  });

  if (result) result->commit(record_with(job, model));
  note_lowered(job, model);
  job.print_report(report.text(job.world()));
}

}  // namespace

Command validate_command() {
  return {"validate", "the error on samples left out of training",
          "barynet validate --samples wells.csv --degree 2",
          options_of(option::sample_group,
                     std::array{Option{"output", "FILE", "the left-out predictions, .h5 or .csv",
                                       "", Option::Kind::output},
                                option::write, option::overwrite, option::copy_limit,
                                option::method, option::channels, option::sample_weights},
                     option::model_group, option::sigma_pi_group),
          run_validate};
}

}  // namespace barynet
