#pragma once

#include <memory>

#include "barynet/network/model.hpp"
#include "error_estimate.hpp"
#include "surface.hpp"

namespace barynet {

/// The network of the targets that share one geometry.
class Network {
 public:
  /// The options give the scale as multipliers. Collective.
  Network(const Communicator& communicator, TargetGroup group, const ModelOptions& options,
          const Forecast& forecast, Reporter& reporter);

  /// These give results for this network's targets alone. Collective.
  [[nodiscard]] Prediction predict(MatrixView queries, Extras extras, bool leave_out = false);
  [[nodiscard]] std::vector<double> expected_rmse(MatrixView queries);

  [[nodiscard]] const std::vector<Index>& targets() const { return targets_; }
  [[nodiscard]] const DistributedSamples& samples() const { return surface_->samples(); }
  [[nodiscard]] int degree() const { return surface_->options().degree; }
  [[nodiscard]] Index queries_owned() const { return queries_owned_; }
  [[nodiscard]] Index queries_lowered() const { return queries_lowered_; }

 private:
  /// Made when it is first needed. Collective.
  const ErrorEstimate& estimate();
  /// The rows whose points this rank owns, with gains for values. Collective.
  [[nodiscard]] Samples owned_rows() const;

  Reporter* reporter_;
  std::vector<Index> targets_;
  SampleRows rows_;
  Samples given_;  // Without the points, and without the values unless some point is repeated
  std::unique_ptr<Surface> surface_;
  std::optional<ErrorEstimate> estimate_;
  Index queries_owned_ = 0;
  Index queries_lowered_ = 0;
};

}  // namespace barynet
