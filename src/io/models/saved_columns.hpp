#pragma once

#include "barynet/io/table.hpp"

namespace barynet {

/// The columns of the samples that a model was trained on, without their rows.
class SavedColumns final : public Table {
 public:
  SavedColumns(std::string name, Naming naming, bool decimal_commas,
               const std::vector<Column>& columns)
      : Table(std::move(name)) {
    set_naming(naming);
    set_decimal_commas(decimal_commas);
    for (const Column& column : columns) add_column(column);
  }

  [[nodiscard]] std::string contents() const override { return "no rows"; }
  [[nodiscard]] Index count_rows(std::span<const Index> /*columns*/) const override { return 0; }
  [[nodiscard]] Matrix read_numbers(std::span<const Index> columns, Rows /*rows*/) const override {
    return {0, size_of(columns)};
  }
  [[nodiscard]] TextCells read_text(std::span<const Index> columns, Rows /*rows*/) const override {
    return TextCells(size_of(columns));
  }
};

}  // namespace barynet
