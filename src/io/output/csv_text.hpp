#pragma once

#include "barynet/io/table_writer.hpp"

namespace barynet {

/// Appends rows of a batch to `text`, as CSV whose numbers read back exactly.
void append_csv_rows(std::span<const Field> fields, std::span<const FieldRows> batch, Rows rows,
                     Buffer<char>& text);

}  // namespace barynet
