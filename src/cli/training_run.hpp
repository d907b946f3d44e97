#pragma once

#include "checkpoint_file.hpp"
#include "sample_file.hpp"

namespace barynet {

/// From `option::model_group` and the number in --channels, if it gives one.
[[nodiscard]] ModelOptions training_options(const Settings& settings);
/// Whether --channels asks for fewer channels than samples.
[[nodiscard]] bool has_fewer_channels(const Settings& settings);

/// The training of a simplex network, as `option::training_group` asks. Every member is collective.
class TrainingRun {
 public:
  /// Reads the samples, and the channels if they are in a file, and trains.
  [[nodiscard]] Trained train(Job& job, const SampleFile& file, const ModelOptions& options);
  /// Call once the output is safe: it removes the checkpoint.
  void finish();

 private:
  std::optional<CheckpointFile> checkpoint_;
};

}  // namespace barynet
