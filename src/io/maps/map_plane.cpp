#include <algorithm>

#include "barynet/io/map_writer.hpp"
#include "barynet/io/text.hpp"

namespace barynet {

MapPlane MapPlane::of(const ModelOptions& options) {
  const std::vector<std::string>& inputs = options.columns.inputs;
  const auto find = [&](std::initializer_list<std::string_view> names) -> Index {
    for (const std::string_view name : names) {
      auto found = std::ranges::find(inputs, name);
      if (found == inputs.end()) found = std::ranges::find(inputs, lowercase(name), lowercase);
      if (found != inputs.end()) return found - inputs.begin();
    }
    return -1;
  };
  const Sphere& sphere = options.sphere;
  for (const MapPlane& plane :
       {MapPlane{find({sphere.longitude}), find({sphere.latitude}), true},
        MapPlane{find({options.columns.east}), find({options.columns.north})},
        MapPlane{find({"lon", "long", "longitude"}), find({"lat", "latitude"})},
        MapPlane{find({"x", "easting", "east"}), find({"y", "northing", "north"})}}) {
    const bool holds = !plane.is_sphere || sphere.rule == Sphere::Rule::given;
    if (holds && plane.east >= 0 && plane.north >= 0) return plane;
  }
  return {0, inputs.size() > 1 ? 1 : -1};
}

std::vector<Index> MapPlane::axis_order(Index inputs) const {
  std::vector<Index> order;
  for (Index j = inputs - 1; j >= 0; --j) {
    if (j != east && j != north) order.push_back(j);
  }
  if (north >= 0) order.push_back(north);
  order.push_back(east);
  return order;
}

}  // namespace barynet
