#include <fmt/format.h>

#include "barynet/io/model_stores.hpp"
#include "barynet/io/text.hpp"
#include "commands/inputs/inputs.hpp"
#include "commands/sigma_pi/commands.hpp"
#include "method.hpp"
#include "options/option_values.hpp"
#include "prediction_report.hpp"
#include "regridding.hpp"
#include "result_file.hpp"
#include "runtime/batches.hpp"
#include "runtime/runtime.hpp"
#include "training_run.hpp"

namespace barynet {
namespace {

constexpr Option map_output{"output", "FILE", ".csv, .h5, .nc or .tif; - is standard output", "-",
                            Option::Kind::output};
constexpr Option map_extras{"write", "a,b",
                            "extras: gradients, interval, weights, xdmf, status, bound"};

/// Calls `make_network` only once the output has been accepted.
void answer_queries(Job& job, QuerySource& queries, const SampleColumns& columns, Index sample_rows,
                    const SampleFile* samples, const AxisMap& map,
                    const std::function<Trained()>& make_network) {
  const Communicator& world = job.world();
  ResultFile result(job, queries, columns, sample_rows, samples, map);
  Trained trained = make_network();
  result.begin(trained.options, trained.box);
  const ResultLayout& layout = result.layout();
  const Model model =
      Model::for_prediction(world, std::move(trained), job.console(),
                            world.size() > 1 ? queries.subsample(world) : Matrix(), queries.size());
  PredictionReport report(layout.targets, queries.truth_targets(), map);
  const Batches order =
      model.is_split() && result.takes_any_order() ? Batches::side_by_side : Batches::in_order;
  const Index at_once = std::min(model.batch_size(layout.extras), queries.enough_rows(sample_rows));
  const auto answer = [&](Rows rows) {
    job.console().phase("read queries");
    QueryBatch batch = queries.read(job.world(), rows);
    if (order == Batches::side_by_side) batch.first_row = rows.first;
    const Prediction prediction = model.predict(batch.points, layout.extras);
    job.console().phase("write");
    // The file's pages can then take the place of the search's.
    if (queries.size() <= at_once * world.size()) release_freed_memory();
    report.add(batch, prediction);
    result.append(rows, batch, prediction);
  };
  for_each_batch(job, "predict", queries.size(), at_once, answer, order);

  result.commit(record_with(job, model));
  note_lowered(job, model);
  report.print(job, model.options());
}

/// Options that the user leaves out take the model's values.
Trained read_with_given_options(Job& job, const ModelFile& file) {
  StoredNetwork stored = read_network(job.world(), file);
  Settings& settings = job.settings();
  for (const auto& entry : model_option_table()) {
    if (entry.name == option::channels.name) continue;
    const Option option = option::model_option(entry.name);
    if (settings.given(option)) {
      settings.blaming(option, [&] { stored.change(entry, settings.text(option)); });
    } else if (const std::string text = entry.write(stored.options); !text.empty()) {
      settings.resolve(option, text);
    }
  }
  return std::move(stored.trained);
}

void predict_from_model(Job& job) {
  job.console().phase("open");
  const auto opened = ModelFile::open(job.world(), job.settings().text(option::model));
  const ModelFile& file = *opened;
  note_unused(job, option::training_group, "by a model that is trained already");
  if (file.method() == Method::sigma_pi) {
    note_unused(job, option::model_group(), "by a sigma-pi model");
    return sigma_pi::run_predict(job, file);
  }
  const auto queries = open_queries_for(job, file);
  job.console().phase("read model");
  Trained trained = read_with_given_options(job, file);
  job.console().note(fmt::format("model: inputs {}; targets {}", listed(file.columns().input_names),
                                 listed(file.columns().target_names)));
  answer_queries(job, *queries, file.columns(), trained.rows, nullptr, AxisMap(trained.options),
                 [&] { return std::move(trained); });
}

void run_predict(Job& job) {
  Settings& settings = job.settings();
  if (!settings.prefers(option::samples, option::model)) return predict_from_model(job);
  ModelOptions options = model_options(settings);
  const Extras extras = requested_outputs(settings).extras;
  check_extras(options, extras);
  if (has_fewer_channels(settings)) check_extras_of_fewer_channels(extras);
  const auto inputs = open_inputs(job);
  const SampleFile& samples = inputs.first;
  options = options_for(job, samples, std::move(options));
  if (is_regridding(job, samples)) return regrid(job, samples, *inputs.second, options);
  TrainingRun training;
  answer_queries(job, *inputs.second, samples.columns, samples.rows, &samples, AxisMap(options),
                 [&] { return training.train(job, samples, options); });
  training.finish();
}

}  // namespace

Command predict_command() {
  return {"predict", "values at query points, from samples or a model",
          "barynet predict --samples wells.csv --grid 400x300 --output map.csv",
          options_of(option::sample_group,
                     std::array{option::model, option::queries, option::grid, option::cell,
                                option::bounds, map_output, option::crs, map_extras,
                                option::overwrite, option::copy_limit},
                     option::model_group(), option::training_group),
          run_predict};
}

}  // namespace barynet
