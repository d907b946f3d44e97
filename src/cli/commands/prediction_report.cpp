#include "prediction_report.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "options/options.hpp"

namespace barynet {
namespace {

// Beyond this many targets, one line covers them all.
constexpr std::size_t most_error_lines = 10;

}  // namespace

PredictionReport::PredictionReport(std::vector<std::string> target_names,
                                   std::vector<Index> truth_targets, AxisMap map)
    : truth_targets_(std::move(truth_targets)), map_(std::move(map)) {
  for (const Index target : truth_targets_) labels_.push_back(target_names[target]);
  if (labels_.size() > most_error_lines) labels_ = {fmt::format("{} targets", labels_.size())};
  errors_.resize(labels_.size());
}

void PredictionReport::add(const QueryBatch& queries, const Prediction& prediction) {
  const auto& status = prediction.status;
  queries_ += size_of(status);
  for (Index i = next_not_inside(status, 0); i < size_of(status);
       i = next_not_inside(status, i + 1)) {
    ++(status[i] == Status::outside ? outside_
       : status[i] == Status::hole  ? in_holes_
                                    : incomplete_);
  }
  if (truth_targets_.empty()) return;
  for (Index i = 0; i < queries.truths.rows(); ++i) {
    for (std::size_t k = 0; k < truth_targets_.size(); ++k) {
      const Index target = truth_targets_[k];
      const double truth = queries.truths(i, static_cast<Index>(k));
      errors_[std::min(k, errors_.size() - 1)].add(
          map_.beside(target, prediction.values(i, target), truth), truth);
    }
  }
}

void PredictionReport::print(Job& job, const ModelOptions& options) const {
  Console& console = job.console();
  if (const Index count = job.world().sum(outside_); count > 0) {
    console.note(fmt::format("queries outside the samples' hull (status 1): {}", count));
    const bool is_untuned = options.basis == ModelOptions().basis && options.degree == 1 &&
                            options.outside == ModelOptions().outside &&
                            !job.settings().given(option::degree);
    if (2 * count > job.world().sum(queries_) && is_untuned) {
      console.note(
          "most queries are outside the hull, where simplices do poorly: "
          "barynet tune may find a better method");
    }
  }
  if (const Index count = job.world().sum(incomplete_); count > 0) {
    console.note(fmt::format("queries with a missing coordinate (status 2): {}", count));
  }
  if (const Index count = job.world().sum(in_holes_); count > 0) {
    console.note(
        fmt::format("queries in holes (status 3), which --holes fill would fill: {}", count));
  }
  for (std::size_t k = 0; k < errors_.size(); ++k) {
    const ErrorSummary error = errors_[k].summary(job.world());
    if (error.count > 0) console.note(error_line(labels_[k], error));
  }
}

RunRecord record_with(Job& job, const ModelOptions& options) {
  // An option that has no default, and the sphere, are recorded as training settled them.
  for (const auto& entry : model_option_table()) {
    if (const std::string text = entry.write(options);
        (entry.write({}).empty() || entry.name == "sphere") && !text.empty())
      job.settings().resolve(option::model_option(entry.name), text);
  }
  return job.record();
}

RunRecord record_with(Job& job, const Model& model) {
  RunRecord run = record_with(job, model.options());
  run.attributes["scales"] = std::vector(model.scales().begin(), model.scales().end());
  run.per_rank["samples_held"] = model.samples_held();
  run.per_rank["queries_owned"] = model.queries_owned();
  return run;
}

void note_lowered(Job& job, const Model& model) {
  const Index lowered = job.world().sum(model.queries_lowered());
  if (lowered == 0) return;
  job.console().note(fmt::format(
      "lowered the degree at {} of {} queries, where the nearby samples cannot support it", lowered,
      job.world().sum(model.queries_owned())));
}

std::string error_line(const std::string& target, const ErrorSummary& error) {
  return fmt::format("{}: RMSE {:.6g}, MAE {:.6g}, largest error {:.6g}, over {} known values",
                     target, error.rmse, error.mae, error.largest, error.count);
}

}  // namespace barynet
