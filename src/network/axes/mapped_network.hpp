#pragma once

#include "holes.hpp"

namespace barynet {

/// A `Network` in the user's units: an `AxisMap` stands before and after it, and queries in holes
/// never reach it. Its members are the network's.
class MappedNetwork {
 public:
  /// The map is that of all the model's targets. Collective.
  MappedNetwork(const Communicator& communicator, TargetGroup group, const AxisMap& map,
                const ModelOptions& options, const Forecast& forecast, Reporter& reporter);

  [[nodiscard]] bool has_rows_of(const TargetGroup& group) const;
  void set_values(TargetGroup group, const AxisMap& map);

  [[nodiscard]] Prediction predict(MatrixView queries, Extras extras, bool leave_out = false) const;
  [[nodiscard]] std::vector<double> expected_rmse(MatrixView queries) const;

  [[nodiscard]] const ModelOptions& options() const { return options_; }
  [[nodiscard]] const std::vector<Index>& targets() const { return targets_; }
  [[nodiscard]] const DistributedSamples& samples() const { return network_->samples(); }
  [[nodiscard]] Index usual_width() const { return network_->usual_width(); }
  [[nodiscard]] bool needs_large_batches(Extras extras) const {
    return network_->needs_large_batches(extras);
  }
  [[nodiscard]] Index queries_owned() const;
  [[nodiscard]] Index queries_lowered() const;

 private:
  /// What the network is asked in place of some queries.
  struct Asked {
    std::optional<Matrix> changed;
    MatrixView points;
    std::vector<Index> holes;  ///< These rows are asked with a missing coordinate
  };
  [[nodiscard]] Asked ask(MatrixView queries, bool leave_out) const;
  /// Takes the group's targets, and returns it as the network takes it.
  [[nodiscard]] TargetGroup adopt(TargetGroup group, const AxisMap& map);
  /// Collective.
  [[nodiscard]] const Network& network_for_leaving_out() const;

  Communicator communicator_;
  ModelOptions options_;
  AxisMap map_;
  std::vector<Index> targets_;
  std::optional<HoleFinder> holes_;
  std::unique_ptr<Network> network_;

  TargetGroup periodic_rows_;  // The user's, if an input is periodic
  mutable std::mutex mutex_;   // Guards the next
  mutable std::unique_ptr<Network> with_fewer_images_;
};

}  // namespace barynet
