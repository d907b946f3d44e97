#include "raster.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>

#include "map_file.hpp"
#include "netcdf/layout.hpp"

namespace barynet {
namespace {

/// In cells. Coordinates that were stored as floats are no more even than this.
constexpr double most_unevenness = 0.01;
constexpr Index most_pixels_on_axis = (Index{1} << 31) - 1;

Error no_raster(std::string_view reason) {
  return bad_input(fmt::format(
      "a GeoTIFF needs evenly spaced queries on two axes, but {}: give --cell or --grid, or "
      "--output NAME.nc",
      reason));
}

Raster::Axis even_axis(const std::string& name, std::span<const double> centres, double cell) {
  const Index count = size_of(centres);
  if (count > most_pixels_on_axis) throw bad_input("a GeoTIFF's sides are under 2^31 cells");
  const double step =
      count > 1 ? (centres.back() - centres[0]) / static_cast<double>(count - 1) : cell;
  if (step == 0) throw no_raster(name + " has one value");
  for (Index k = 0; k < count; ++k) {
    const double offset = centres[k] - centres[0] - static_cast<double>(k) * step;
    if (!(std::abs(offset) <= most_unevenness * std::abs(step)))
      throw no_raster(name + " is uneven");
  }
  return {count, std::min(centres[0], centres.back()), std::max(centres[0], centres.back()),
          cell > 0 ? cell : std::abs(step), step > 0};
}

Raster raster_of_file(const MapLayout& layout, const NetcdfOrigin& origin) {
  std::array<const NetcdfVariable*, 2> axes{};
  const std::array inputs{layout.plane.east, layout.plane.north};
  const std::array headings{Heading::east, Heading::north};
  for (int k = 0; k < 2; ++k) axes[k] = origin.variables[layout.query_inputs[inputs[k]]];
  // A projected grid has even axes of its own, beside its longitudes and latitudes.
  const bool is_curved = axes[0]->axes.size() != 1 || axes[1]->axes.size() != 1;
  if (is_curved)
    axes = {origin.axis_variable(origin.row_axes[1]), origin.axis_variable(origin.row_axes[0])};
  if (axes[0] == nullptr || axes[1] == nullptr) throw no_raster("this grid is curvilinear");
  if (is_curved && is_x_axis(*axes[1])) std::swap(axes[0], axes[1]);
  Raster raster;
  raster.is_by_columns = axes[0]->has_axis(origin.row_axes[0].id);
  raster.is_in_degrees = !is_curved && layout.plane.is_sphere;
  for (int k = 0; k < 2; ++k) {
    std::vector<double> centres(axes[k]->axes[0].length);
    const std::array<std::size_t, 1> start{0};
    origin.file->read(*axes[k], start, std::array{centres.size()}, centres.data());
    origin.file->decoding(*axes[k], {}).apply(centres);
    (k == 0 ? raster.x : raster.y) = even_axis(axes[k]->name, centres, 0);
    raster.is_in_degrees = raster.is_in_degrees || heading_of(*axes[k]) == headings[k];
  }
  return raster;
}

}  // namespace

Raster Raster::of(const MapLayout& layout) {
  if (layout.queries != nullptr) {
    const NetcdfOrigin* origin = layout.queries->origin();
    if (origin == nullptr || origin->row_axes.size() != 2)
      throw no_raster(layout.queries->name() + " is a list");
    return raster_of_file(layout, *origin);
  }
  const auto axis = [&](const MapAxis& own) {
    return even_axis(layout.result.inputs[own.input], own.coordinates, own.cell);
  };
  return {axis(layout.grid[1]), axis(layout.grid[0]), false, layout.plane.is_sphere};
}

}  // namespace barynet
