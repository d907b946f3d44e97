#include "answer_file.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "barynet/io/text.hpp"

namespace barynet::sigma_pi {
namespace {

// Zero if no target has labels.
Index longest_label(std::span<const Column> targets) {
  constexpr Index longest_printed_number = 24;
  if (std::ranges::none_of(targets, &Column::is_text)) return 0;
  Index bytes = 0;
  for (const Column& target : targets) {
    if (!target.is_text()) bytes = std::max(bytes, longest_printed_number);
    for (const std::string& label : target.categories) bytes = std::max(bytes, size_of(label));
  }
  return bytes;
}

// The labels themselves if all are numbers, and otherwise their positions.
std::vector<double> numbers_for(const std::vector<std::string>& labels) {
  const auto is_number = [](const std::string& label) { return parse_number(label).has_value(); };
  const bool numeric = std::ranges::all_of(labels, is_number);
  std::vector<double> numbers;
  for (const std::string& label : labels) {
    numbers.push_back(numeric ? *parse_number(label) : static_cast<double>(numbers.size()));
  }
  return numbers;
}

std::vector<std::string> names_of(std::span<const Column> columns) {
  std::vector<std::string> names;
  for (const Column& column : columns) names.push_back(column.name);
  return names;
}

ResultLayout answer_layout(const QuerySource& queries, std::span<const Column> inputs,
                           std::span<const Column> targets) {
  ResultLayout layout;
  layout.queries = queries.size();
  layout.inputs = names_of(inputs);
  layout.targets = names_of(targets);
  layout.echoed = queries.echoed();
  layout.label_bytes = longest_label(targets);
  return layout;
}

}  // namespace

CodedQueries::CodedQueries(Job& job, std::shared_ptr<Table> table, const QueryColumns& found,
                           std::span<const Column> inputs, std::span<const Column> targets)
    : inputs_(inputs.size()), truths_(targets.size()) {
  std::vector<Index> texts;
  const auto locate = [&](Place& place, const Column& column, Index j, Index& numbers) {
    place.column = column.is_text() ? size_of(texts) : numbers++;
    if (!column.is_text()) return;
    place.finder.emplace(column.categories);
    texts.push_back(j);
  };
  for (Index k = 0, numbers = 0; k < size_of(inputs); ++k) {
    locate(inputs_[k], inputs[k], found.inputs[k], numbers);
  }
  for (Index k = 0, numbers = 0; k < size_of(targets); ++k) {
    if (found.truths[k]) locate(truths_[k], targets[k], *found.truths[k], numbers);
  }
  source_ = file_queries(job, std::move(table), found,
                         {{}, {}, {}, names_of(inputs), names_of(targets)}, texts);
}

CodedQueries::CodedQueries(Job& job, std::span<const Column> inputs) : inputs_(inputs.size()) {
  if (const auto text = std::ranges::find_if(inputs, &Column::is_text); text != inputs.end()) {
    throw bad_input(fmt::format("a grid cannot cover the categories of {}: give --queries",
                                in_quotes(text->name)));
  }
  source_ = grid_queries(job, names_of(inputs));
  if (source_->needs_bounds()) throw bad_input("a grid for a sigma-pi model needs --bounds");
}

Index CodedQueries::batch_rows() const {
  return std::clamp<Index>((Index{1} << 20) / size_of(inputs_), 1024, 65536);
}

MatrixView CodedQueries::inputs(const QueryBatch& batch, Matrix& space) const {
  if (batch.points.columns() == size_of(inputs_)) return batch.points;
  space = Matrix(batch.others.rows(), size_of(inputs_));
  for (Index i = 0; i < space.rows(); ++i) {
    for (Index k = 0; const auto& [j, finder] : inputs_) {
      space(i, k++) = finder ? finder->code(batch.others(i, j)) : batch.points(i, j);
    }
  }
  return space;
}

double CodedQueries::truth(const QueryBatch& batch, Index row, Index target) const {
  if (truths_.empty() || truths_[target].column < 0) return missing;
  const auto& [j, finder] = truths_[target];
  return finder ? finder->code(batch.others(row, j)) : batch.truths(row, j);
}

AnswerFile::AnswerFile(Job& job, const QuerySource& queries, std::span<const Column> inputs,
                       std::span<const Column> targets)
    : targets_(targets),
      label_bytes_(longest_label(targets)),
      writer_(job.world(), job.destination(), answer_layout(queries, inputs, targets)) {
  for (const Column& target : targets) class_values_.push_back(numbers_for(target.categories));
}

void AnswerFile::append(const QueryBatch& batch, std::span<const Answers> answers) {
  const Index rows = size_of(answers[0].values);
  const Index targets = size_of(targets_);
  Prediction prediction;
  prediction.values = Matrix(rows, targets);
  prediction.status.assign(rows, Status::inside);
  prediction.bound.assign(rows, missing);
  Labels labels{TextCells(targets), Matrix(rows, targets)};
  for (Index i = 0; i < rows; ++i) {
    for (Index k = 0; k < targets; ++k) {
      const double value = answers[k].values[i];
      prediction.status[i] = std::max(prediction.status[i], answers[k].status[i]);
      labels.agreement(i, k) = answers[k].agreement[i];
      if (targets_[k].is_text()) {
        prediction.values(i, k) = class_values_[k][static_cast<Index>(value)];
        labels.texts.push_back(targets_[k].categories[static_cast<Index>(value)]);
      } else {
        prediction.values(i, k) = value;
        if (label_bytes_ > 0) labels.texts.push_back(fmt::to_string(value));
      }
    }
  }
  writer_.append(batch, prediction, label_bytes_ > 0 ? &labels : nullptr);
  rows_ += rows;
}

void AnswerFile::commit(RunRecord run) {
  run.per_rank["queries_owned"] = rows_;
  writer_.commit(run);
}

}  // namespace barynet::sigma_pi
