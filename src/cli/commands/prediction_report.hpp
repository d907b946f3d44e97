#pragma once

#include "barynet/io/result_writer.hpp"
#include "barynet/network/axis_map.hpp"
#include "barynet/network/model.hpp"
#include "barynet/study/error_tally.hpp"
#include "runtime/job.hpp"

namespace barynet {

/// Counts statuses, and errors against the targets that the queries hold.
class PredictionReport {
 public:
  /// `truth_targets` gives the target of each column of the batches' truths.
  PredictionReport(std::vector<std::string> target_names, std::vector<Index> truth_targets,
                   AxisMap map);

  void add(const QueryBatch& queries, const Prediction& prediction);
  /// Collective.
  void print(Job& job, const ModelOptions& options) const;

 private:
  std::vector<std::string> labels_;
  std::vector<Index> truth_targets_;
  AxisMap map_;
  std::vector<ErrorTally> errors_;
  Index queries_ = 0;
  Index outside_ = 0;
  Index incomplete_ = 0;
  Index in_holes_ = 0;
};

/// The job's record, with the options as training settled them.
[[nodiscard]] RunRecord record_with(Job& job, const ModelOptions& options);
/// The job's record, with the model's scales and each rank's load. Collective.
[[nodiscard]] RunRecord record_with(Job& job, const Model& model);
/// Says how often the model had to lower its degree, if ever. Collective.
void note_lowered(Job& job, const Model& model);

[[nodiscard]] std::string error_line(const std::string& target, const ErrorSummary& error);

}  // namespace barynet
