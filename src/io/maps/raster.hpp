#pragma once

#include "barynet/io/map_writer.hpp"

namespace barynet {

/// Queries that are the centres of an image's cells.
struct Raster {
  struct Axis {
    Index count = 0;
    double least = 0;
    double most = 0;
    double cell = 0;
    bool ascends = true;  ///< In the order of the queries.
  };
  Axis x;
  Axis y;
  bool is_by_columns = false;  ///< Whether y is the queries' faster axis.
  bool is_in_degrees = false;

  /// Refuses queries that are not evenly spaced on two axes.
  [[nodiscard]] static Raster of(const MapLayout& layout);
};

}  // namespace barynet
