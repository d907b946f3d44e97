#include "esmf_weights.hpp"

#include <netcdf.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace barynet {
namespace {

/// The samples, "a", or the queries, "b".
struct Side {
  std::string letter;
  std::string role;
  std::vector<NetcdfAxis> axes;
  MatrixView points;  // None for a saved model's samples.
  std::vector<int> mask;
};

template <class Numbers>
int add_array(NetcdfOutput& output, const std::string& name, int axis, const Numbers& numbers) {
  const int type = std::is_same_v<typename Numbers::value_type, int> ? NC_INT : NC_DOUBLE;
  const int variable = output.add_variable(name, type, {&axis, 1});
  const std::size_t start = 0;
  const std::size_t count = numbers.size();
  output.check(nc_put_vara(output.id(), variable, &start, &count, numbers.data()));
  return variable;
}

/// For each node of a grid with two axes, the four corners of a cell that reaches halfway to its
/// neighbours. A `period` other than 0 is taken out of their differences.
std::vector<double> corners_of(std::span<const double> centres, Index width, double period) {
  const Index height = size_of(centres) / width;
  std::vector<double> corners;
  for (Index node = 0; node < size_of(centres); ++node) {
    const auto half_step = [&](Index position, Index length, Index stride, Index way) {
      // At an edge, the cell reaches as far as on its other side.
      const Index mirror = position + way < 0 || position + way >= length ? -1 : 1;
      const double step = length > 1 ? centres[node + mirror * way * stride] - centres[node] : 0;
      return static_cast<double>(mirror) * (period > 0 ? std::remainder(step, period) : step) / 2;
    };
    for (const auto& [across, up] : {std::pair{-1, -1}, {1, -1}, {1, 1}, {-1, 1}}) {
      corners.push_back(centres[node] + half_step(node % width, width, 1, across) +
                        half_step(node / width, height, width, up));
    }
  }
  return corners;
}

void write_side(NetcdfOutput& output, const MapPlane& plane, const Side& side) {
  const Index count = size_of(side.mask);
  const int points = output.add_axis("n_" + side.letter, count);
  std::vector<int> shape;  // As Fortran has it, with the fastest axis first.
  for (const NetcdfAxis& axis : side.axes)
    shape.insert(shape.begin(), static_cast<int>(axis.length));
  if (shape.empty()) shape = {static_cast<int>(count)};
  add_array(output, side.role + "_grid_dims",
            output.add_axis(side.role + "_grid_rank", size_of(shape)), shape);
  const std::array axes{points, output.add_axis("nv_" + side.letter, shape.size() == 2 ? 4 : 1)};
  for (const auto& [letter, input] : {std::pair{"x", plane.east}, {"y", plane.north}}) {
    if (input < 0 || side.points.rows() == 0) continue;
    std::vector<double> coordinates(count);
    for (Index i = 0; i < count; ++i) coordinates[i] = side.points(i, input);
    const int centres = add_array(output, letter + ("c_" + side.letter), points, coordinates);
    if (shape.size() == 2) {  // In a list, a point is its own only corner.
      coordinates =
          corners_of(coordinates, shape[0], plane.is_sphere && input == plane.east ? 360 : 0);
      if (plane.is_sphere && input == plane.north) {
        for (double& latitude : coordinates) latitude = std::clamp(latitude, -90.0, 90.0);
      }
    }
    const int corners = output.add_variable(letter + ("v_" + side.letter), NC_DOUBLE, axes);
    output.check(nc_put_var_double(output.id(), corners, coordinates.data()));
    for (const int variable : {centres, corners})
      output.set_text(variable, "units", plane.is_sphere ? "degrees" : "");
  }
  add_array(output, "mask_" + side.letter, points, side.mask);
  // ESMF too leaves the areas and the samples' fractions at 0, unless its method is conservative.
  std::vector<double> numbers(count, 0);
  add_array(output, "area_" + side.letter, points, numbers);
  if (side.letter == "b") numbers.assign(side.mask.begin(), side.mask.end());
  add_array(output, "frac_" + side.letter, points, numbers);
}

}  // namespace

void reserve_esmf_names(NetcdfOutput& output) {
  for (const char* name : {"S", "row", "col", "n_s", "src_grid_dims", "dst_grid_dims",
                           "src_grid_rank", "dst_grid_rank"})
    output.claim(name, "_");
  for (const std::string stem : {"n", "nv", "xc", "yc", "xv", "yv", "mask", "area", "frac"}) {
    for (const char* side : {"_a", "_b"}) output.claim(stem + side, "_");
  }
}

void write_esmf_weights(NetcdfOutput& output, const MapLayout& layout,
                        std::span<const NetcdfAxis> query_axes, const WeightList& list) {
  Side samples{"a", "src", {}, {}, std::vector<int>(layout.result.samples, 1)};
  Matrix points;
  if (const Table* table = layout.samples) {
    const Rows all{0, layout.result.samples};
    samples.points = points = table->read_numbers(layout.sample_columns.inputs, all);
    const Matrix values =
        table->read_numbers(std::span(layout.sample_columns.targets).first(1), all);
    for (Index i = 0; i < all.count; ++i) {
      const auto is_missing = [](double x) { return std::isnan(x); };
      if (is_missing(values(i, 0)) || std::ranges::any_of(points.row(i), is_missing))
        samples.mask[i] = 0;
    }
    if (table->origin() != nullptr) samples.axes = table->origin()->row_axes;
  }
  Side queries{"b",
               "dst",
               {query_axes.begin(), query_axes.end()},
               list.queries,
               std::vector<int>(layout.result.queries, 0)};
  for (const int row : list.rows) queries.mask[row - 1] = 1;
  write_side(output, layout.plane, samples);
  write_side(output, layout.plane, queries);
  const int entries = output.add_axis("n_s", size_of(list.weights));
  add_array(output, "col", entries, list.columns);
  add_array(output, "row", entries, list.rows);
  add_array(output, "S", entries, list.weights);
  // Readers go by these words, which mean no more than that the weights are not conservative.
  output.set_text(NC_GLOBAL, "map_method", "Bilinear remapping");
  output.set_text(NC_GLOBAL, "weight_generator", "barynet");
  output.set_text(NC_GLOBAL, "normalization", "destarea");
  output.set_text(NC_GLOBAL, "conventions", "NCAR-CSM");
}

}  // namespace barynet
