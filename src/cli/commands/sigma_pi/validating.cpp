#include <fmt/format.h>

#include "answer_file.hpp"
#include "barynet/study/sigma_pi.hpp"
#include "commands.hpp"
#include "runtime/batches.hpp"
#include "scorecard.hpp"
#include "training_set.hpp"

namespace barynet::sigma_pi {
namespace {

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
  std::string report = fmt::format("stratified {}-fold validation\n", usual_folds);
  for (Index target = 0; target < size_of(targets); ++target) {
    const Samples samples = set.samples(target);
    answers.push_back(cross_validate(world, samples, options, usual_folds, name, job.console()));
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
  job.print_report(report);
}

}  // namespace barynet::sigma_pi
