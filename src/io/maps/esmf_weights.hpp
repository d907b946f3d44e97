#pragma once

#include "map_file.hpp"
#include "netcdf_output.hpp"

namespace barynet {

/// Keeps the names of ESMF's layout from other variables.
void reserve_esmf_names(NetcdfOutput& output);

/// Adds the matrix, and both sets of points, as ESMF_RegridWeightGen lays them out.
void write_esmf_weights(NetcdfOutput& output, const MapLayout& layout,
                        std::span<const NetcdfAxis> query_axes, const WeightList& list);

}  // namespace barynet
