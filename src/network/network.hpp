#pragma once

#include <memory>

#include "barynet/network/model.hpp"
#include "barynet/parallel/distributed_samples.hpp"
#include "intervals.hpp"
#include "left_out.hpp"
#include "slopes.hpp"
#include "weight_sums.hpp"

namespace barynet {

/// The network of the targets that share one geometry.
class Network {
 public:
  /// Collective.
  Network(const Communicator& communicator, TargetGroup group, const ModelOptions& options,
          std::span<const double> multipliers, const Forecast& forecast, Reporter& reporter);

  /// Results for this network's targets alone. Collective.
  [[nodiscard]] Prediction predict(MatrixView queries, Extras extras, bool leave_out = false);
  /// On one rank, shows `sink` the weights at complete queries, with the channels' rows in place of
  /// slots. Returns how many queries are outside the hull.
  Index weigh(MatrixView queries, const RowSink& sink);

  [[nodiscard]] const std::vector<Index>& targets() const { return targets_; }
  [[nodiscard]] const DistributedSamples& samples() const { return *samples_; }
  [[nodiscard]] int degree() const { return options_.degree; }
  [[nodiscard]] Index queries_owned() const { return queries_owned_; }
  [[nodiscard]] Index queries_lowered() const { return queries_lowered_; }

 private:
  /// How `answer` is to go about the values, and what it is to do beyond them.
  struct Pass {
    Outside outside;
    Extras extras{};
    bool leave_out = false;
    WeightSink watch{};  ///< Sees each piece, if not empty
    RowSink weights{};   ///< Likewise the final weights
    Index lowered = 0;   ///< Set to how many queries got less than the full degree
  };

  /// The outside rule for work that needs a value at every point.
  [[nodiscard]] Outside reaching_rule() const {
    return options_.outside == Outside::nan ? Outside::project : options_.outside;
  }
  void calibrate_intervals();
  /// Results, in their order, at queries that are in search coordinates and on their own rank.
  /// `off_span` marks, if not empty, those that the map found to be outside.
  Prediction answer(MatrixView queries, std::span<const Status> off_span, Pass& pass);
  void apply_outside_rule(Outside rule, SparseWeights& piece, Prediction& result) const;

  ModelOptions options_;
  Reporter* reporter_;
  std::vector<Index> targets_;
  SampleRows rows_;
  Matrix row_weights_;
  bool fitted_;  // Whether the channels are fewer than the samples
  std::unique_ptr<DistributedSamples> samples_;
  Matrix gains_;       // A field
  Matrix deviations_;  // For the intervals, if any point is repeated
  Slopes slopes_;
  std::optional<SamplePlaces> places_;
  std::optional<Intervals> intervals_;
  Index queries_owned_ = 0;
  Index queries_lowered_ = 0;
};

}  // namespace barynet
