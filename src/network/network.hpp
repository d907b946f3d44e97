#pragma once

#include <atomic>
#include <memory>

#include "barynet/network/model.hpp"
#include "barynet/surface/error_estimate.hpp"
#include "barynet/surface/surface.hpp"
#include "gappy_targets.hpp"

namespace barynet {

/// The network of the targets that share one geometry.
class Network {
 public:
  /// The options give the scale as multipliers. The group has this many `copies` of each of the
  /// user's rows. Collective.
  Network(const Communicator& communicator, TargetGroup group, const ModelOptions& options,
          const Forecast& forecast, Reporter& reporter, double copies = 1);

  /// Whether the group has the same rows of the same points on every rank. Collective.
  [[nodiscard]] bool has_rows_of(const TargetGroup& group) const;
  /// Takes the targets and values of such a group. Collective.
  void set_values(TargetGroup group);

  /// These give results for this network's targets alone. Collective.
  [[nodiscard]] Prediction predict(MatrixView queries, Extras extras, bool leave_out = false) const;
  [[nodiscard]] std::vector<double> expected_rmse(MatrixView queries) const;

  /// What the error estimate has learned, or nothing if it serves no target. Collective.
  [[nodiscard]] Matrix calibration() const;

  [[nodiscard]] const ModelOptions& options() const { return options_; }
  [[nodiscard]] const std::vector<Index>& targets() const { return targets_; }
  [[nodiscard]] const DistributedSamples& samples() const { return surface_->samples(); }
  [[nodiscard]] Index usual_width() const { return surface_->usual_width(); }
  [[nodiscard]] Index queries_owned() const { return queries_owned_; }
  [[nodiscard]] Index queries_lowered() const {
    return gappy_ ? gappy_->queries_lowered() : queries_lowered_.load();
  }
  [[nodiscard]] bool needs_large_batches(Extras extras) const {
    return gappy_ && gappy_->needs_large_batches(extras);
  }

 private:
  friend class GappyTargets;

  /// Collective.
  [[nodiscard]] Prediction predict_on_surface(MatrixView queries, Extras extras, bool leave_out,
                                              GapRequest* gaps) const;
  [[nodiscard]] std::span<const TargetGaps> gaps() const { return surface_->gaps(); }
  [[nodiscard]] bool has_holes() const { return has_holes_.value_or(false); }
  /// The given rows that have these targets, which lack the same ones. Collective.
  [[nodiscard]] TargetGroup rows_of(const std::vector<Index>& columns) const;

  /// Made when it is first needed. Collective.
  const ErrorEstimate& estimate() const;
  /// The rows whose points this rank owns, with gains for values. Collective.
  [[nodiscard]] Samples owned_rows() const;

  /// The points along `axes_`. They are in `room`, unless there are no such axes.
  [[nodiscard]] MatrixView turned(MatrixView points, Matrix& room) const;

  Reporter* reporter_;
  ModelOptions options_;
  Matrix axes_;  // If the basis turns the inputs, the surface knows only the turned ones
  std::vector<Index> targets_;
  SampleRows rows_;
  // Without the values if the gains tell them, and without the points unless values are missing.
  Samples given_;
  std::optional<bool> has_holes_;  // Known once values have been missing
  Matrix saved_calibration_;
  std::unique_ptr<Surface> surface_;
  std::unique_ptr<GappyTargets> gappy_;  // If any value is missing
  mutable std::mutex estimate_mutex_;
  mutable std::optional<ErrorEstimate> estimate_;
  mutable std::atomic<Index> queries_owned_ = 0;
  mutable std::atomic<Index> queries_lowered_ = 0;
};

/// A field's row for each of the `count` rows that this rank gave the samples. Collective.
[[nodiscard]] Matrix at_given_rows(const DistributedSamples& samples, MatrixView field,
                                   Index count);

}  // namespace barynet
