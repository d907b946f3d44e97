#pragma once

#include <string>

namespace barynet {

/// A coordinate reference system of EPSG's register.
struct Crs {
  int code = 0;
  bool is_geographic = false;  ///< Or else projected.
  std::string wkt{};
  std::string units{};  ///< Of a projected system's axes, as CF spells them.

  /// From text such as EPSG:4326. Refuses a code that is not a horizontal system's.
  [[nodiscard]] static Crs find(const std::string& text);
  /// Refuses a projected system for axes that are longitude and latitude.
  void require_geographic() const;
};

}  // namespace barynet
