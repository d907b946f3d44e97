#pragma once

#include "barynet/io/checkpoint_file.hpp"
#include "commands/inputs/sample_file.hpp"

namespace barynet {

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
