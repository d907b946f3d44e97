#pragma once

#include <optional>

#include "barynet/network/axis_map.hpp"
#include "commands/inputs/query_source.hpp"
#include "commands/inputs/sample_file.hpp"

namespace barynet {

/// The --output of a prediction: a table or a map. Every member is collective.
class ResultFile {
 public:
  /// Refuses an output that cannot be written, before any long work. `samples` is null for a model.
  ResultFile(Job& job, QuerySource& queries, const SampleColumns& columns, Index rows,
             const SampleFile* samples, const AxisMap& map);

  /// Settles the queries, which may depend on the samples' box and on the sphere.
  void begin(ModelOptions settled, const Box& box);
  [[nodiscard]] const ResultLayout& layout() const { return layout_.result; }
  [[nodiscard]] bool takes_any_order() { return table_ && table_->takes_any_order(); }
  /// Null for a table.
  [[nodiscard]] MapWriter* map() { return map_ ? &*map_ : nullptr; }

  void append(Rows rows, const QueryBatch& queries, const Prediction& prediction);
  void commit(const RunRecord& run);

 private:
  void open_table();

  Job& job_;
  QuerySource& queries_;
  MapLayout layout_;
  std::optional<ResultWriter> table_;
  std::optional<MapWriter> map_;
};

}  // namespace barynet
