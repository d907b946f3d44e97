#pragma once

#include "map_file.hpp"
#include "netcdf_output.hpp"

namespace barynet {

// What a netCDF map says of its parts, by the CF conventions.

/// For a coordinate that barynet writes itself. `is_axis` is false in a list of points.
void describe_input(NetcdfOutput& output, int variable, const MapContents& contents, Index input,
                    bool is_axis);
/// For any field but a point's. It keeps those of its source's attributes that still hold.
void describe_field(NetcdfOutput& output, int variable, const MapContents& contents,
                    const MapField& field);
/// Adds the variable that describes a reference system, and returns its name.
std::string add_grid_mapping(NetcdfOutput& output, const Crs& crs);
/// The file's own attributes: the samples' that still hold, and how it was made.
void describe_file(NetcdfOutput& output, const MapLayout& layout, const RunRecord& run);

}  // namespace barynet
