#include <fmt/format.h>

#include "barynet/io/model_stores.hpp"
#include "barynet/io/text.hpp"
#include "barynet/study/sigma_pi.hpp"
#include "commands.hpp"
#include "commands/method.hpp"
#include "training_set.hpp"

namespace barynet::sigma_pi {
namespace {

void report_census(Console& console, const Model& model, const Census& census) {
  const std::string& target = model.target.name;
  if (census.without_target > 0) {
    console.note(
        fmt::format("{}: rows left out for want of a value: {}", target, census.without_target));
  }
  if (census.overruled.empty()) return;
  std::vector<std::string> rows;
  for (const Index row : census.overruled) rows.push_back(std::to_string(row + 1));
  const bool mean = !model.target.is_text() && model.ring == RingKind::reals;
  console.note(
      fmt::format("{}: equal rows disagree and take their {}, which overrules {} (data {})", target,
                  mean ? "mean" : "majority", rows.size(),
                  (rows.size() == 1 ? "row " : "rows ") + listed(rows)));
  if (census.thresholds_ran_out) {
    console.note("some of those rows differ between two thresholds: --thresholds allows more");
  }
}

void note_unused_sizes(Job& job, Layout layout) {
  std::vector<Option> unused;
  if (layout != Layout::committee) unused = {option::members, option::seed};
  if (layout != Layout::layered) unused.push_back(option::width);
  if (layout != Layout::window) unused.push_back(option::window);
  if (layout == Layout::committee || layout == Layout::neuron) {
    unused.insert(unused.end(), {option::products, option::length});
  }
  note_unused(job, unused, fmt::format("by a {}", layout_names[static_cast<int>(layout)]));
}

}  // namespace

Options given_options(Settings& settings) {
  if (settings.has(option::length))
    std::ignore = settings.prefers(option::length, option::products);
  Options options;
  for (const auto& entry : sigma_pi_option_table()) settings.read_into(options, entry);
  return options;
}

void run_train(Job& job) {
  const Options options = given_options(job.settings());
  ModelWriter writer(job.world(), job.destination(), Method::sigma_pi);
  const TrainingSet set = read_training_set(job);
  writer.write_columns(*set.file.table, set.file.columns, set.request);
  for (Index target = 0; target < size_of(set.targets.columns); ++target) {
    job.console().phase("train");
    const auto [model, census] = train_together(job.world(), set.samples(target), options,
                                                set.file.table->name(), job.console());
    if (target == 0) note_unused_sizes(job, model.layout);
    report_census(job.console(), model, census);
    job.console().note(summary(model));
    job.console().phase("write");
    write_model(writer, target, model);
  }
  RunRecord run = job.record();
  run.per_rank["samples_held"] = set.file.rows;
  writer.commit(run);
}

}  // namespace barynet::sigma_pi
