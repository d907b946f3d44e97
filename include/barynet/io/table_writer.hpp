#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "barynet/core/matrix.hpp"
#include "barynet/io/hdf5.hpp"
#include "barynet/io/output.hpp"

namespace barynet {

/// A part of every row: a dataset in HDF5, some columns in CSV.
struct Field {
  std::string dataset{};               ///< Empty leaves the field out of HDF5.
  std::vector<std::string> columns{};  ///< None leaves it out of CSV.
  std::vector<Index> shape{};          ///< The dataset's extents after the first.
  ElementType type = ElementType::real();
};

/// One rank's rows of a field, in the form that the field's type names.
struct FieldRows {
  std::variant<MatrixView, std::span<const Index>, std::span<const std::uint8_t>, const TextCells*>
      data;
  Index first_column = 0;  ///< Where the field starts in `data`. Only for fields not in HDF5.
};

/// The first line of a CSV file with these fields.
[[nodiscard]] std::string csv_header(std::span<const Field> fields);

class CsvWriter;

/// Writes rows to HDF5 or CSV, batch by batch, from all ranks. Every member is collective.
class TableWriter {
 public:
  TableWriter(const Communicator& world, const Destination& destination, std::string kind,
              Index rows, std::vector<Field> fields);
  ~TableWriter();

  /// Adds every rank's `count` rows, in rank order, and says where this rank's went. `batch` has
  /// an entry for each field. In HDF5, each rank may instead name its rows' place.
  Rows append(Index count, std::span<const FieldRows> batch, std::optional<Index> first_row = {});
  /// For datasets that are not fields. Null for CSV.
  [[nodiscard]] Hdf5File* hdf5() { return hdf5_ ? &*hdf5_ : nullptr; }
  [[nodiscard]] Output& output() { return output_; }
  void commit(const RunRecord& run);

 private:
  void create_datasets();

  Communicator world_;
  std::vector<Field> fields_;
  Index rows_;
  Index written_ = 0;
  Output output_;
  std::optional<Hdf5File> hdf5_;
  std::vector<std::optional<Hdf5Dataset>> datasets_;
  std::unique_ptr<CsvWriter> csv_;
};

}  // namespace barynet
