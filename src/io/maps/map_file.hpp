#pragma once

#include <memory>
#include <optional>

#include "barynet/io/map_writer.hpp"
#include "crs.hpp"
#include "netcdf/netcdf_file.hpp"

namespace barynet {

/// A variable of a map: a value at each query, for each of its steps.
struct MapField {
  enum class Part { value, interval, gradient, status, bound, point };

  Part part = Part::value;
  std::string name;
  Index first_target = 0;  ///< Each step is one target.
  Index steps = 1;
  Index input = 0;                         ///< Of a gradient or a point.
  const NetcdfVariable* source = nullptr;  ///< The samples' variable, if these are all its steps.
  bool is_single = false;                  ///< Whether that has no more precision than a float.
};

/// Each target's value and then its companions; then status and bound, if they are wanted; then
/// the queries' points, if they have no grid.
[[nodiscard]] std::vector<MapField> map_fields(const MapLayout& layout);

/// The variable that holds a column, if the table is a netCDF file's.
[[nodiscard]] const NetcdfVariable* variable_of(const Table* table, Index column);
/// The samples' variable for an input, if there is one.
[[nodiscard]] const NetcdfVariable* input_variable(const MapLayout& layout, Index input);
/// Whether an input is in seconds since 1970.
[[nodiscard]] bool is_date(const MapLayout& layout, Index input);

/// A sparse matrix as ESMF lists it, with rows and columns from 1.
struct WeightList {
  Buffer<int> rows;
  Buffer<int> columns;
  Buffer<double> weights;
  Matrix queries;
};

/// What the formats share. Only one rank has such a file.
struct MapContents {
  std::string path;  ///< Where to write.
  std::string name;  ///< What messages call it.
  MapLayout layout;
  std::vector<MapField> fields;
  std::optional<Crs> crs;
};

class MapFile {
 public:
  virtual ~MapFile() = default;

  /// `steps` has a row for each step from `first_step`, and a column for each query from
  /// `first_row`.
  virtual void write(Index field, Index first_step, Index first_row, MatrixView steps) = 0;
  /// `weights` is null unless they were asked for.
  virtual void close(const RunRecord& run, const WeightList* weights) = 0;
};

/// The contents must outlive the file.
[[nodiscard]] std::unique_ptr<MapFile> create_netcdf_map(const MapContents& contents);
[[nodiscard]] std::unique_ptr<MapFile> create_geotiff_map(const MapContents& contents);

}  // namespace barynet
