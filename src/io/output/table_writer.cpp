#include "barynet/io/table_writer.hpp"

#include <fmt/format.h>

#include <cassert>
#include <filesystem>

#include "barynet/io/table.hpp"
#include "barynet/io/text.hpp"
#include "csv_text.hpp"
#include "csv_writer.hpp"

namespace barynet {
namespace {

Output table_output(const Communicator& world, const Destination& destination, std::string kind,
                    std::span<const Field> fields) {
  const std::string extension =
      lowercase(std::filesystem::path(destination.path).extension().string());
  if (!has_hdf5_extension(destination.path) && extension != ".csv" && extension != ".txt" &&
      extension != ".dat" && !extension.empty()) {
    throw bad_input(
        fmt::format("cannot write {}: end the name in .h5 for HDF5, or in .csv", destination.path));
  }
  return {world, destination, std::move(kind), Protection::none, csv_header(fields)};
}

double least_row_bytes(std::span<const Field> fields, bool hdf5) {
  Index bytes = 0;
  for (const Field& field : fields) {
    Index stored = field.dataset.empty() ? 0 : field.type.bytes;
    for (const Index extent : field.shape) stored *= extent;
    bytes += hdf5 ? stored : size_of(field.columns);
  }
  return static_cast<double>(bytes);
}

void write_field(Hdf5Dataset& dataset, ElementType type, Rows rows, const FieldRows& field) {
  if (const auto* const* cells = std::get_if<const TextCells*>(&field.data)) {
    const Index width = dataset.width();
    std::string padded(rows.count * width * type.bytes, '\0');
    for (Index k = 0; k < rows.count * width; ++k) {
      const std::string_view cell = (**cells)(k / width, k % width);
      assert(size_of(cell) <= type.bytes);
      cell.copy(&padded[k * type.bytes], type.bytes);
    }
    dataset.write(rows, type, padded.data());
    return;
  }
  std::visit(
      [&](const auto& numbers) {
        if constexpr (requires { numbers.data(); }) dataset.write(rows, type, numbers.data());
      },
      field.data);
}

}  // namespace

TableWriter::TableWriter(const Communicator& world, const Destination& destination,
                         std::string kind, Index rows, std::vector<Field> fields)
    : world_(world),
      fields_(std::move(fields)),
      rows_(rows),
      output_(table_output(world, destination, std::move(kind), fields_)) {
  const double least_bytes =
      static_cast<double>(rows) * least_row_bytes(fields_, output_.is_hdf5());
  output_.require_space(least_bytes);
  if (output_.is_hdf5()) {
    create_datasets();
    output_.reserve(static_cast<Index>(least_bytes));
  } else {
    csv_ = std::make_unique<CsvWriter>(world_, output_, fields_);
  }
}

TableWriter::~TableWriter() = default;

void TableWriter::create_datasets() {
  hdf5_.emplace(output_.create_hdf5());
  for (const Field& field : fields_) {
    auto& dataset = datasets_.emplace_back();
    if (field.dataset.empty()) continue;
    std::vector<Index> shape = field.shape;
    shape.insert(shape.begin(), rows_);
    dataset = hdf5_->create_dataset(field.dataset, field.type, shape);
    if (shape.size() == 2) output_.annotate(field.dataset, "columns", field.columns);
  }
}

Rows TableWriter::append(Index count, std::span<const FieldRows> batch,
                         std::optional<Index> first_row) {
  assert(batch.size() == fields_.size());
  assert(!first_row || !csv_);
  const Rows rows{first_row ? *first_row : written_ + world_.sum_before(count), count};
  written_ += world_.sum(count);
  if (csv_) {
    csv_->append(count, batch);
    return rows;
  }
  world_.together([&] {
    for (std::size_t f = 0; f < fields_.size(); ++f) {
      if (datasets_[f]) write_field(*datasets_[f], fields_[f].type, rows, batch[f]);
    }
  });
  return rows;
}

void TableWriter::commit(const RunRecord& run) {
  if (written_ != rows_) {
    throw failure(fmt::format("{} got {} of its {} rows", output_.name(), written_, rows_));
  }
  if (csv_) {
    csv_->close();
  } else {
    datasets_.clear();
    output_.close(*hdf5_);
  }
  output_.commit(run);
}

}  // namespace barynet
