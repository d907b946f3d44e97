#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "../batches.hpp"
#include "answer_file.hpp"
#include "choices.hpp"
#include "commands.hpp"
#include "scorecard.hpp"
#include "training.hpp"
#include "training_set.hpp"

namespace barynet::sigma_pi {
namespace {

constexpr Index fold_count = 5;

// Trains without the fold, and fills in this rank's share of its rows.
void predict_fold(const Communicator& team, Samples samples, std::vector<Index> rows,
                  const Options& options, const std::string& file, Answers& all) {
  for (const Index row : rows) samples.targets[row] = missing;
  const Model model = train_together(team, samples, options, file).model;
  const Share share = even_share(size_of(rows), team.rank(), team.size());
  const auto own = std::span(rows).subspan(share.first, share.count);
  team.together([&] {
    try {
      const Answers answers = predict(model, select_rows(samples.cells, own));
      for (Index k = 0; k < share.count; ++k) {
        all.values[own[k]] = answers.values[k];
        all.agreement[own[k]] = answers.agreement[k];
      }
    } catch (const RowsError& error) {
      throw in_file(file, error.renumbered([&](Index k) { return own[k]; }));
    }
  });
}

// Each row's prediction by a model that did not see it, on every rank. All ranks share each
// committee's members; other networks cannot be split, so each rank takes whole folds.
Answers cross_validate(Job& job, const Samples& samples, const Options& options,
                       const std::string& file) {
  const Index count = size_of(samples.targets);
  if (std::ranges::count_if(samples.targets, [](double y) { return !std::isnan(y); }) < 2) {
    throw bad_input(fmt::format("{}: validation needs two or more values of \"{}\"", file,
                                samples.target.name));
  }
  const Communicator& world = job.world();
  const bool shared = layout_for(samples, options) == Layout::committee;
  const Communicator team = shared ? world : Communicator{};
  std::vector<std::vector<Index>> folds(fold_count);
  for (Index row = 0; const Index fold : stratified_folds(samples, fold_count)) {
    folds[fold].push_back(row++);
  }
  Answers all{std::vector(count, 0.0), std::vector(count, 0.0), std::vector(count, Status::inside)};
  const Share share =
      shared ? Share{0, fold_count} : even_share(fold_count, world.rank(), world.size());
  world.together([&] {
    for (Index k = 0; k < share.count; ++k) {
      predict_fold(team, samples, folds[share.first + k], options, file, all);
      job.console().progress(k + 1, share.count);
    }
  });
  world.sum_each(all.values);
  world.sum_each(all.agreement);
  return all;
}

Answers slice_of(const Answers& answers, Rows rows) {
  const auto part = [&](const auto& list) {
    return std::vector(list.begin() + rows.first, list.begin() + rows.first + rows.count);
  };
  return {part(answers.values), part(answers.agreement), part(answers.status)};
}

}  // namespace

void run_validate(Job& job) {
  const Communicator& world = job.world();
  const Options options = given_options(job.settings());
  TrainingSet set = read_training_set(job);
  const std::string name = set.file.table->name();
  const auto& targets = set.targets.columns;

  std::optional<CodedQueries> queries;
  std::optional<AnswerFile> result;
  if (job.settings().has(option::output)) {
    const SampleColumns& chosen = set.file.columns;
    queries.emplace(job, std::move(set.file.table),
                    QueryColumns{chosen.inputs, {chosen.targets.begin(), chosen.targets.end()}},
                    set.inputs.columns, targets);
    result.emplace(job, queries->source(), set.inputs.columns, targets);
  }

  job.console().phase("validate");
  std::vector<Answers> answers;
  std::string report = fmt::format("stratified {}-fold validation\n", fold_count);
  for (Index target = 0; target < size_of(targets); ++target) {
    const Samples samples = set.samples(target);
    answers.push_back(cross_validate(job, samples, options, name));
    // Every rank holds every answer, and adds them up in one order whatever the rank count.
    Scorecard score(samples.target);
    for (Index i = 0; i < set.file.rows; ++i)
      score.add(answers[target].values[i], samples.targets[i]);
    const Communicator self;
    report += score.verdict(self) + "\n" + score.confusion_table(self);
  }

  if (result) {
    job.console().phase("write");
    for_each_batch(job, "write", set.file.rows, queries->batch_rows(), [&](Rows rows) {
      std::vector<Answers> parts;
      for (const Answers& all : answers) parts.push_back(slice_of(all, rows));
      result->append(queries->source().read(world, rows), parts);
    });
    RunRecord run = job.record();
    run.per_rank["samples_held"] = set.file.rows;
    result->commit(run);
  }
  if (result && job.destination().path == "-") {
    job.console().note(report.substr(0, report.size() - 1));
  } else {
    print_once(world, report);
  }
}

}  // namespace barynet::sigma_pi
