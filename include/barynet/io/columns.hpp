#pragma once

#include <optional>
#include <string>
#include <vector>

#include "barynet/io/table.hpp"

namespace barynet {

/// Columns as the user gave them: names, numbers from 1, or dataset paths. Any may be empty.
struct ColumnRequest {
  std::vector<std::string> inputs;
  std::vector<std::string> targets;
  std::string sample_weights;
  bool text_allowed = false;  ///< Whether columns of text may be inputs and targets.
  std::string groups{};
};

struct SampleColumns {
  std::vector<Index> inputs;
  std::vector<Index> targets;
  std::optional<Index> weights;
  /// The file's names, or else x1, x2, ... and value, or value1, value2, ...
  std::vector<std::string> input_names;
  std::vector<std::string> target_names;
  std::optional<Index> groups{};
};

struct QueryColumns {
  std::vector<Index> inputs;                 ///< In the order of the samples' inputs.
  std::vector<std::optional<Index>> truths;  ///< For each target, the column that holds it.
};

/// The columns with these names, numbers from 1, or dataset paths.
[[nodiscard]] std::vector<Index> named_columns(Table& table, const std::vector<std::string>& names);

/// Applies the rules of docs/files.md. `queries` may be null.
[[nodiscard]] SampleColumns choose_columns(Table& samples, Table* queries,
                                           const ColumnRequest& request);

/// How to read queries for these samples. `inputs` counts the most that they can have.
[[nodiscard]] ReadingHints hints_for_queries(const Table& samples, Index inputs);
[[nodiscard]] ReadingHints hints_for_queries(const Table& samples, const ColumnRequest& request);

/// Finds the samples' inputs and targets in the queries.
[[nodiscard]] QueryColumns match_columns(const Table& samples, const SampleColumns& chosen,
                                         Table& queries, const ColumnRequest& request);

/// The columns that both files have, and that the run makes no use of.
[[nodiscard]] std::vector<std::string> ignored_in_both(const Table& samples,
                                                       const SampleColumns& chosen,
                                                       const Table& queries);

[[nodiscard]] std::vector<std::string> automatic_input_names(Index count);
[[nodiscard]] std::vector<std::string> automatic_target_names(Index count,
                                                              const std::string& stem = "value");

}  // namespace barynet
