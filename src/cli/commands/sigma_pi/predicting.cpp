#include <fmt/format.h>

#include <algorithm>

#include "answer_file.hpp"
#include "barynet/io/model_stores.hpp"
#include "barynet/sigma_pi/rows_error.hpp"
#include "commands.hpp"
#include "commands/inputs/inputs.hpp"
#include "runtime/batches.hpp"
#include "scorecard.hpp"

namespace barynet::sigma_pi {
namespace {

CodedQueries open_queries(Job& job, const ModelFile& file, std::span<const Column> inputs,
                          std::span<const Column> targets) {
  Settings& settings = job.settings();
  if (!wants_query_file(settings)) return {job, inputs};
  auto [table, found] = match_queries(job, file);
  return {job, std::move(table), found, inputs, targets};
}

}  // namespace

void run_predict(Job& job, const ModelFile& file) {
  const Communicator& world = job.world();
  const Settings& settings = job.settings();
  if (!settings.list(option::write).empty()) {
    throw settings.fault(option::write, "a sigma-pi model has no extra outputs");
  }
  const std::vector<Model> models = read_models(world, file);
  std::vector<Column> targets;
  for (const Model& model : models) targets.push_back(model.target);
  const CodedQueries queries = open_queries(job, file, models[0].inputs, targets);
  const std::string name = settings.has(option::queries) ? settings.text(option::queries) : "grid";
  AnswerFile result(job, queries.source(), models[0].inputs, targets);
  std::vector<Scorecard> scores(targets.begin(), targets.end());
  Index novel = 0;

  for_each_batch(job, "predict", queries.source().size(), queries.batch_rows(), [&](Rows rows) {
    job.console().phase("read queries");
    const QueryBatch batch = queries.source().read(world, rows);
    Matrix space;
    const MatrixView cells = queries.inputs(batch, space);
    job.console().phase("predict");
    std::vector<Answers> answers;
    world.together([&] {
      try {
        for (const Model& model : models) answers.push_back(predict(model, cells));
      } catch (const RowsError& error) {
        throw error.renumbered([&](Index row) { return rows.first + row; }).in_source(name);
      }
    });
    for (Index i = 0; i < rows.count; ++i) {
      bool seen = true;
      for (Index k = 0; k < size_of(models); ++k) {
        scores[k].add(answers[k].values[i], queries.truth(batch, i, k));
        seen = seen && answers[k].status[i] == Status::inside;
      }
      novel += seen ? 0 : 1;
    }
    job.console().phase("write");
    result.append(batch, answers);
  });
  result.commit(job.record());

  if (const Index count = world.sum(novel); count > 0) {
    job.console().note(
        fmt::format("queries with a category not seen before (status 1): {}", count));
  }
  for (const Scorecard& score : scores) {
    if (const std::string line = score.verdict(world); !line.empty()) job.console().note(line);
  }
}

}  // namespace barynet::sigma_pi
