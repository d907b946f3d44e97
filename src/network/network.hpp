#pragma once

#include <memory>

#include "barynet/network/model.hpp"
#include "barynet/parallel/distributed_samples.hpp"
#include "target_groups.hpp"

namespace barynet {

/// The network of the targets that share one geometry.
class Network {
 public:
  /// Collective.
  Network(const Communicator& communicator, TargetGroup group, const ModelOptions& options,
          std::span<const double> multipliers, const Forecast& forecast, Reporter& reporter);

  /// Results for this network's targets alone. Collective.
  [[nodiscard]] Prediction predict(MatrixView queries, Extras extras);

  [[nodiscard]] const std::vector<Index>& targets() const { return targets_; }
  [[nodiscard]] const DistributedSamples& samples() const { return *samples_; }
  [[nodiscard]] Index queries_owned() const { return queries_owned_; }

 private:
  /// Results, in their order, at queries that are in search coordinates and on their own rank.
  /// `off_span` marks, if not empty, those that the map found to be outside.
  Prediction answer(MatrixView queries, std::span<const Status> off_span, WeightExport* weights);
  void apply_outside_rule(SparseWeights& piece, Prediction& result) const;

  ModelOptions options_;
  Reporter* reporter_;
  std::vector<Index> targets_;
  SampleRows rows_;
  Matrix row_weights_;
  bool fitted_;  // Whether the channels are fewer than the samples
  std::unique_ptr<DistributedSamples> samples_;
  Matrix gains_;  // A field
  Index queries_owned_ = 0;
};

}  // namespace barynet
