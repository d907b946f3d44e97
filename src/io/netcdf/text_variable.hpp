#pragma once

#include "netcdf_file.hpp"

namespace barynet {

/// Whether it has one text for each point on some of these axes. It holds strings, or characters
/// along its last axis.
[[nodiscard]] bool labels_rows(const NetcdfVariable& variable,
                               std::span<const NetcdfAxis> row_axes);

/// Its text at those rows of a table whose rows run over `row_axes`, last axis fastest.
[[nodiscard]] TextCells read_texts(const NetcdfFile& file, const NetcdfVariable& variable,
                                   std::span<const NetcdfAxis> row_axes, Rows rows);

}  // namespace barynet
