#pragma once

#include <memory>
#include <string>
#include <vector>

#include "barynet/core/prediction.hpp"
#include "barynet/io/table_writer.hpp"

namespace barynet {

/// One rank's rows of the queries.
struct QueryBatch {
  Matrix points;
  Matrix truths;                     ///< The targets that the queries hold.
  TextCells others;                  ///< Their other columns, which only a CSV result needs.
  std::optional<Index> first_row{};  ///< If batches do not come in order.
};

/// A column of the queries, which a CSV result repeats.
struct EchoedColumn {
  enum class Part { points, truths, others };
  std::string name;
  Part part = Part::points;
  Index column = 0;  ///< In that part of a `QueryBatch`.
};

struct ResultLayout {
  Index queries = 0;
  Index samples = 0;
  std::vector<std::string> inputs;
  std::vector<std::string> targets;
  std::vector<EchoedColumn> echoed;
  Extras extras;
  bool xdmf = false;
  Index label_bytes = 0;      ///< The longest class label's, if there are any.
  std::vector<Index> grid{};  ///< The queries on each axis, if they form a grid.
  bool status = false;        ///< A table always has these two, and a map if they are asked for.
  bool bound = false;
};

/// Predicted classes, a column for each target. In CSV they stand in for the values.
struct Labels {
  TextCells texts;
  Matrix agreement;  ///< The share of voters that gave each.
};

class WeightsWriter;
class XdmfWriter;

/// Writes a result file, as docs/results.md lays it out. Every member is collective.
class ResultWriter {
 public:
  ResultWriter(const Communicator& world, const Destination& destination, ResultLayout layout);
  ~ResultWriter();

  /// Whether batches may come in any order. Not collective.
  [[nodiscard]] bool takes_any_order() { return table_.hdf5() != nullptr && !weights_; }
  /// Adds every rank's rows, in rank order. Call it at least once.
  void append(const QueryBatch& queries, const Prediction& prediction,
              const Labels* labels = nullptr);
  /// Adds a dataset with a number for each target, the same on all ranks. CSV has no place for it.
  void add_by_target(const std::string& path, std::span<const double> numbers);
  void commit(const RunRecord& run);

 private:
  Communicator world_;
  ResultLayout layout_;
  TableWriter table_;
  std::unique_ptr<WeightsWriter> weights_;
  std::unique_ptr<XdmfWriter> xdmf_;
};

}  // namespace barynet
