#pragma once

#include "netcdf_file.hpp"

namespace barynet {

/// A variable, under the name that the run knows it by.
struct NamedVariable {
  std::string name;
  const NetcdfVariable* variable;
};

/// How a netCDF file's variables make a table.
struct NetcdfLayout {
  std::vector<NamedVariable> inputs;
  std::vector<NamedVariable> targets;
  std::vector<NetcdfAxis> row_axes;  ///< All the axes of the inputs.
};

/// By its units or its standard name.
[[nodiscard]] Heading heading_of(const NetcdfVariable& variable);
/// By those, or by its name.
[[nodiscard]] bool is_longitude_or_latitude(const NetcdfVariable& variable);
/// Whether it runs across a projected or rotated grid.
[[nodiscard]] bool is_x_axis(const NetcdfVariable& variable);

/// Applies the rules of docs/files.md. Has no inputs, or no targets, where it finds none.
[[nodiscard]] NetcdfLayout choose_layout(const NetcdfFile& file, const ColumnWishes& wishes);

}  // namespace barynet
