#pragma once

#include <string>
#include <vector>

#include "barynet/sigma_pi/table.hpp"
#include "commands/inputs/sample_file.hpp"

namespace barynet::sigma_pi {

/// Some of a file's columns, with all their rows.
struct CodedColumns {
  std::vector<Column> columns;
  Matrix cells;
};

/// The file of --samples, whole on every rank.
struct TrainingSet {
  ColumnRequest request;
  SampleFile file;
  CodedColumns inputs;
  CodedColumns targets;

  [[nodiscard]] Samples samples(Index target) const;
};

/// Reads it, decides which columns hold categories, and says so. Collective.
[[nodiscard]] TrainingSet read_training_set(Job& job);

}  // namespace barynet::sigma_pi
