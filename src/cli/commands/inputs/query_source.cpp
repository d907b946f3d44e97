#include "query_source.hpp"

#include <fmt/format.h>

#include <numeric>

#include "barynet/io/text.hpp"

namespace barynet {
namespace {

class FileQueries final : public QuerySource {
 public:
  FileQueries(Job& job, std::shared_ptr<Table> table, const QueryColumns& columns,
              const SampleColumns& names, std::vector<Index> texts)
      : table_(std::move(table)), numbers_(2), others_(std::move(texts)) {
    using Part = EchoedColumn::Part;
    std::map<Index, EchoedColumn> by_position;
    for (Index k = 0; k < size_of(others_); ++k) by_position[others_[k]] = {"", Part::others, k};
    // Tells whether the column is one of numbers.
    const auto take = [&](Index j, const std::string& name, Part part, std::vector<Index>& list) {
      EchoedColumn& column = by_position[j];
      column.name = name;
      if (column.part == Part::others) return false;
      column = {name, part, size_of(list)};
      list.push_back(j);
      return true;
    };
    std::vector<std::string> labels;
    for (Index k = 0; k < size_of(columns.inputs); ++k) {
      take(columns.inputs[k], names.input_names[k], Part::points, numbers_[0]);
      labels.push_back(table_->label(columns.inputs[k]));
    }
    for (Index target = 0; target < size_of(columns.truths); ++target) {
      const std::optional<Index> j = columns.truths[target];
      if (j && take(*j, names.target_names[target], Part::truths, numbers_[1])) {
        truth_targets_.push_back(target);
      }
    }
    std::vector<Index> taken;
    for (const auto& [j, column] : by_position) taken.push_back(j);
    size_ = table_->count_rows(taken);
    if (job.settings().has(option::output) && !has_hdf5_extension(job.destination().path) &&
        !has_map_extension(job.destination().path)) {
      choose_echoed(by_position);
    }
    job.console().note(
        fmt::format("queries: {} rows of {}; inputs {}", size_, table_->name(), listed(labels)));
  }

  void lay_out(MapLayout& layout) override {
    layout.queries = table_.get();
    layout.query_inputs = numbers_[0];
  }

 private:
  void choose_echoed(const std::map<Index, EchoedColumn>& taken) {
    const bool named = table_->naming() == Naming::header || table_->naming() == Naming::datasets;
    for (Index j = 0; j < size_of(table_->columns()); ++j) {
      const Column& column = table_->columns()[j];
      if (taken.contains(j)) {
        echoed_.push_back(taken.at(j));
        EchoedColumn& echo = echoed_.back();
        if (named && !column.name.empty()) echo.name = column.name;
        if (column.kind == Column::Kind::time && echo.part != EchoedColumn::Part::others) {
          echo = {echo.name, EchoedColumn::Part::others, size_of(others_)};  // As a date.
          others_.push_back(j);
        }
      } else if (table_->is_text() &&
                 (column.kind != Column::Kind::empty || !column.name.empty())) {
        const bool index = column.kind == Column::Kind::index;
        echoed_.push_back(
            {index ? column.name : table_->label(j), EchoedColumn::Part::others, size_of(others_)});
        others_.push_back(j);
      }
    }
  }

  [[nodiscard]] QueryBatch read_rows(Rows rows) const override {
    std::vector<Matrix> numbers = read_lists(*table_, numbers_, rows);
    return {std::move(numbers[0]), std::move(numbers[1]),
            others_.empty() ? TextCells() : table_->read_text(others_, rows)};
  }

  std::shared_ptr<Table> table_;
  std::vector<std::vector<Index>> numbers_;  // The inputs, then the truths.
  std::vector<Index> others_;
};

}  // namespace

QueryBatch QuerySource::read(const Communicator& world, Rows rows) const {
  std::optional<QueryBatch> batch;
  world.together([&] {
    batch = read_rows(rows);
    map_.check_points(batch->points, "query", rows.first, rows.stride);
  });
  return std::move(*batch);
}

Matrix QuerySource::subsample(const Communicator& world) const {
  Index stride = 1 + size_ / std::max<Index>(4096, Index{64} * world.size());
  // A stride that shares a factor with a grid's rows would keep to a few of its columns.
  while (size_ > 0 && std::gcd(stride, size_) != 1) ++stride;
  const Share share = even_share((size_ + stride - 1) / stride, world.rank(), world.size());
  return read(world, {share.first * stride, share.count, stride}).points;
}

std::unique_ptr<QuerySource> file_queries(Job& job, std::shared_ptr<Table> table,
                                          const QueryColumns& columns, const SampleColumns& names,
                                          std::vector<Index> texts) {
  return std::make_unique<FileQueries>(job, std::move(table), columns, names, std::move(texts));
}

}  // namespace barynet
