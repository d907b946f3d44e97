#include "barynet/io/model_stores.hpp"
#include "barynet/network/calibration.hpp"
#include "commands/sigma_pi/commands.hpp"
#include "method.hpp"
#include "options/option_values.hpp"
#include "training_run.hpp"

namespace barynet {
namespace {

void run_train(Job& job) {
  const Settings& settings = job.settings();
  if (given_method(settings) == Method::sigma_pi) {
    refuse_simplex_options(job);
    return sigma_pi::run_train(job);
  }
  const ModelOptions options = model_options(settings);
  const ResultLayout outputs = requested_outputs(settings);
  if (outputs.extras.gradients || outputs.extras.weights || outputs.xdmf)
    throw settings.fault(option::write, "a model can only be prepared for `interval`");
  check_extras(options, outputs.extras);
  if (has_fewer_channels(settings)) check_extras_of_fewer_channels(outputs.extras);
  job.console().phase("open");
  ModelWriter writer(job.world(), job.destination(), Method::simplex);
  const ColumnRequest request = column_request(settings);
  const SampleFile samples = open_samples(job, request, nullptr);
  TrainingRun training;
  Trained trained = training.train(job, samples, options_for(job, samples, options));
  if (outputs.extras.interval) calibrate(job.world(), trained);

  job.console().phase("write");
  writer.write_columns(*samples.table, samples.columns, request);
  ModelOptions recorded = trained.options;
  recorded.scale = options.scale;
  write_network(writer, trained, recorded);
  RunRecord run = job.record();
  run.attributes["scales"] = trained.options.scale.multipliers;
  run.per_rank["samples_held"] =
      even_share(samples.rows, job.world().rank(), job.world().size()).count;
  writer.commit(run);
  training.finish();
}

}  // namespace

Command train_command() {
  return {"train", "fits a model and saves it",
          "barynet train --samples survey.csv --channels 5000 --output model.h5",
          options_of(
              option::sample_group,
              std::array{Option{"output", "FILE", "the model, .h5", "", Option::Kind::output},
                         Option{"write", "interval", "calibrate intervals, however long it takes"},
                         option::overwrite, option::method},
              option::model_group(), option::training_group, option::sigma_pi_group()),
          run_train};
}

}  // namespace barynet
