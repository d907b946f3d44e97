#include "training_run.hpp"

#include <filesystem>

#include "barynet/io/text.hpp"
#include "commands/inputs/input_files.hpp"
#include "options/option_values.hpp"
#include "runtime/runtime.hpp"

namespace barynet {
namespace {

Matrix read_channels(Job& job, const SampleFile& samples) {
  // Channels are places among the samples, so their file is read as the samples' is.
  const TableFile file(job.world(), job.settings().text(option::channels),
                       reading_options(job.settings()));
  const auto table = file.open(job.world(), job.console());
  const QueryColumns columns =
      match_columns(*samples.table, samples.columns, *table, column_request(job.settings()));
  if (table->count_rows(columns.inputs) == 0) throw bad_input(table->name() + " has no rows");
  return std::move(read_share(job.world(), *table, {columns.inputs})[0]);
}

CheckpointFile::Plan checkpoint_plan(Job& job) {
  const auto place = [](const std::string& path) {
    return std::filesystem::weakly_canonical(std::filesystem::absolute(path));
  };
  Destination destination = job.destination();
  const std::string& path = job.settings().text(option::checkpoint);
  if (path == "-" || place(path) == place(destination.path)) {
    throw job.settings().fault(option::checkpoint, "it needs a file of its own");
  }
  destination.path = path;
  return {destination, job.settings().number(option::checkpoint_seconds), stop_was_signalled};
}

}  // namespace

bool has_fewer_channels(const Settings& settings) {
  return settings.given(option::channels) &&
         lowercase(settings.text(option::channels)) != option::channels.fallback;
}

Trained TrainingRun::train(Job& job, const SampleFile& file, const ModelOptions& options) {
  const Settings& settings = job.settings();
  Matrix channels = has_channel_file(settings) ? read_channels(job, file) : Matrix();
  Samples samples = read_samples(job, file);
  samples.channels = std::move(channels);
  if (settings.has(option::checkpoint)) {
    if (has_fewer_channels(settings)) {
      checkpoint_.emplace(job.world(), checkpoint_plan(job), samples, options, job.console());
    } else {
      job.console().note(
          "unused without --channels, as training then takes one step: --checkpoint");
    }
  }
  return barynet::train(job.world(), std::move(samples), options, job.console(),
                        checkpoint_ ? &*checkpoint_ : nullptr);
}

void TrainingRun::finish() {
  if (checkpoint_) checkpoint_->remove();
}

}  // namespace barynet
