#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "barynet/io/categories.hpp"
#include "barynet/sigma_pi/model.hpp"
#include "commands/inputs/query_source.hpp"

namespace barynet::sigma_pi {

/// Queries whose columns may hold categories, read as the codes that a model takes.
class CodedQueries {
 public:
  /// The columns must outlive it.
  CodedQueries(Job& job, std::shared_ptr<Table> table, const QueryColumns& found,
               std::span<const Column> inputs, std::span<const Column> targets);
  /// A grid, for inputs that are all numbers.
  CodedQueries(Job& job, std::span<const Column> inputs);

  [[nodiscard]] const QuerySource& source() const { return *source_; }
  /// Few enough that memory does not grow with the queries.
  [[nodiscard]] Index batch_rows() const;
  /// The batch's inputs, either in the batch itself or in `space`.
  [[nodiscard]] MatrixView inputs(const QueryBatch& batch, Matrix& space) const;
  /// NaN if the queries do not give it.
  [[nodiscard]] double truth(const QueryBatch& batch, Index row, Index target) const;

 private:
  struct Place {
    Index column = -1;  // Among the batch's numbers, or with a finder among its texts
    std::optional<CategoryFinder> finder;
  };

  std::vector<Place> inputs_;
  std::vector<Place> truths_;
  std::unique_ptr<QuerySource> source_;
};

/// A result file for answers that may be labels. Every member is collective.
class AnswerFile {
 public:
  /// The columns must outlive it.
  AnswerFile(Job& job, const QuerySource& queries, std::span<const Column> inputs,
             std::span<const Column> targets);

  /// `answers` has an entry for each target.
  void append(const QueryBatch& batch, std::span<const Answers> answers);
  void commit(RunRecord run);

 private:
  std::span<const Column> targets_;
  std::vector<std::vector<double>> class_values_;  // What /values holds for each class
  Index label_bytes_;
  ResultWriter writer_;
  Index rows_ = 0;
};

}  // namespace barynet::sigma_pi
