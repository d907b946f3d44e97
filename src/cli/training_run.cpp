#include "training_run.hpp"

#include <fmt/format.h>

#include "barynet/core/hash.hpp"
#include "barynet/io/text.hpp"
#include "option_values.hpp"

namespace barynet {
namespace {

bool has_channel_file(const Settings& settings) {
  return settings.has(option::channels) &&
         option::channels.names_file(settings.text(option::channels));
}

Matrix read_channels(Job& job, const SampleFile& samples) {
  const auto table = open_table(job.world(), job.settings().text(option::channels), job.console());
  const QueryColumns columns =
      match_columns(*samples.table, samples.columns, *table, column_request(job.settings()));
  if (table->count_rows(columns.inputs) == 0) throw bad_input(table->name() + " has no rows");
  return std::move(read_share(job.world(), *table, {columns.inputs})[0]);
}

/// Of all that the fit depends on, the same on any rank count.
Index fingerprint(const Communicator& world, const Samples& samples, const ModelOptions& options) {
  std::vector<double> facts = options.scale.multipliers;
  const auto add = [&](auto... numbers) { (facts.push_back(static_cast<double>(numbers)), ...); };
  add(options.basis, options.degree, options.outside, options.scale.rule, options.channels);
  for (const Matrix* part :
       {&samples.points, &samples.values, &samples.weights, &samples.channels}) {
    const Index first = world.sum_before(part->rows());
    std::uint64_t own = 0;
    for (Index i = 0; i < part->rows(); ++i) own += mix(hash_point(part->row(i)) + mix(first + i));
    const auto sums = world.all_gather<std::uint64_t>({&own, 1}).items;
    add(std::reduce(sums.begin(), sums.end()));
  }
  return static_cast<Index>(hash_point(facts) >> 1);
}

}  // namespace

bool has_fewer_channels(const Settings& settings) { return settings.changed(option::channels); }

ModelOptions training_options(const Settings& settings) {
  ModelOptions options = model_options(settings);
  if (has_fewer_channels(settings) && !has_channel_file(settings)) {
    options.channels = settings.integer(option::channels, 1, std::numeric_limits<Index>::max());
  }
  return options;
}

Trained TrainingRun::train(Job& job, const SampleFile& file, const ModelOptions& options) {
  const Settings& settings = job.settings();
  Matrix channels = has_channel_file(settings) ? read_channels(job, file) : Matrix();
  Samples samples = read_samples(job, file);
  samples.channels = std::move(channels);
  if (settings.has(option::checkpoint)) {
    if (has_fewer_channels(settings)) {
      checkpoint_.emplace(job, fingerprint(job.world(), samples, options));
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
