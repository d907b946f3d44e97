#include "training.hpp"

#include <fmt/format.h>

#include "../method.hpp"
#include "barynet/io/text.hpp"
#include "choices.hpp"
#include "commands.hpp"
#include "model_store.hpp"
#include "training_set.hpp"

namespace barynet::sigma_pi {
namespace {

// Joins the ranks' networks, in rank order.
Network<double> gather_network(const Communicator& team, const Network<double>& own) {
  FlatNetwork flat = flatten(own);
  const Index offset = team.sum_before(size_of(own.neurons));
  for (Index& source : flat.sources) source += offset;
  const auto gather = [&]<class T>(std::vector<T>& table) {
    const Buffer<T> all = team.all_gather<T>(table).items;
    table.assign(all.begin(), all.end());
  };
  for (auto* table : {&flat.neurons, &flat.sources, &flat.products, &flat.factors}) gather(*table);
  gather(flat.weights);
  return unflatten(flat);
}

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

Trained train_together(const Communicator& team, const Samples& samples, const Options& options,
                       const std::string& file, Reporter& reporter) {
  std::optional<Trainer> trainer;
  Network<double> own;
  team.together([&] {
    try {
      trainer.emplace(samples, options);
      const Share share = even_share(trainer->members(), team.rank(), team.size());
      for (Index k = 0; k < share.count; ++k) {
        own.join(trainer->learn_member(share.first + k));
        reporter.progress(k + 1, share.count);
      }
    } catch (const RowsError& error) {
      throw in_file(file, error);
    }
  });
  return {trainer->model(gather_network(team, own)), trainer->census()};
}

std::string summary(const Model& model) {
  const auto counted = [](std::size_t count, std::string_view thing) {
    return fmt::format("{} {}{}", count, thing, count == 1 ? "" : "s");
  };
  std::size_t products = 0;
  for (const auto& neuron : model.network.neurons) products += neuron.products.size();
  return fmt::format(
      "{} ({}): {}, with {} in {} over {}", model.target.name,
      model.target.is_text() ? counted(model.target.categories.size(), "label") : "numbers",
      layout_names[static_cast<int>(model.layout)], counted(products, "product"),
      counted(model.network.neurons.size(), "neuron"), counted(model.features.size(), "feature"));
}

void run_train(Job& job) {
  const Options options = given_options(job.settings());
  ModelWriter writer(job.world(), job.destination(), method_name(Method::sigma_pi));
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
