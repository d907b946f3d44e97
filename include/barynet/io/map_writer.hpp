#pragma once

#include <memory>
#include <string>
#include <vector>

#include "barynet/core/options.hpp"
#include "barynet/io/columns.hpp"
#include "barynet/io/result_writer.hpp"

namespace barynet {

/// Whether a result of this name is a map: CF netCDF or GeoTIFF.
[[nodiscard]] bool has_map_extension(const std::string& file);

/// Whether a netCDF file stores some of these columns point by point, as in (station, time).
[[nodiscard]] bool has_interleaved_steps(const Table& table, std::span<const Index> columns);

/// The inputs that run across a map and up it. With one input, `north` is -1.
struct MapPlane {
  Index east = 0;
  Index north = -1;
  bool is_sphere = false;

  /// By the sphere, the file's units or the names. Otherwise the first two inputs.
  [[nodiscard]] static MapPlane of(const ModelOptions& options);
  /// The inputs as the axes of a map, from the slowest to the fastest.
  [[nodiscard]] std::vector<Index> axis_order(Index inputs) const;
};

struct MapAxis {
  Index input = 0;
  std::vector<double> coordinates;
  double cell = 0;  ///< The size that was asked for, if any.
};

/// Where a map's queries lie, and where its names and attributes come from.
struct MapLayout {
  ResultLayout result;
  MapPlane plane;
  std::vector<MapAxis> grid{};        ///< The last is fastest. Empty if the queries are a file's.
  const Table* queries = nullptr;     ///< That file,
  std::vector<Index> query_inputs{};  ///< and its column for each input.
  const Table* samples = nullptr;     ///< Null for a saved model.
  SampleColumns sample_columns{};
};

/// Writes a result as docs/maps.md lays it out. Each target's rows must come in order. Every
/// member is collective.
class MapWriter {
 public:
  /// Refuses at once what could not be written. `crs` is such as EPSG:4326, or empty.
  MapWriter(const Communicator& world, const Destination& destination, const ResultLayout& wanted,
            const std::string& crs);
  ~MapWriter();

  /// Refuses a size that cannot fit, before anything of that size is made.
  void require_space(const ResultLayout& result) const;
  /// Call it once, before any results.
  void begin(MapLayout layout);
  /// Adds every rank's rows from `first_row` on. It may lack the parts that `write_steps` gave.
  void write(Index first_row, MatrixView points, const Prediction& prediction);
  /// Adds some targets at all the queries: a row for each target, and a column for each query in
  /// this rank's share. There is a matrix of gradients for each input.
  void write_steps(Index first_target, MatrixView values, MatrixView interval,
                   std::span<const Matrix> gradients);
  void commit(const RunRecord& run);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace barynet
