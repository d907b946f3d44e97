#pragma once

#include <string>
#include <vector>

#include "../sample_file.hpp"
#include "barynet/sigma_pi/rows_error.hpp"
#include "barynet/sigma_pi/table.hpp"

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

/// The same error, with the file named.
[[nodiscard]] Error in_file(const std::string& name, const RowsError& error);

}  // namespace barynet::sigma_pi
