// Stands in for the files that need libgeotiff, in a build that lacks it.

#include "geo_library.hpp"
#include "map_file.hpp"

namespace barynet {
namespace {

Error not_built() {
  return failure("GeoTIFF and --crs need a barynet that was built with libgeotiff and PROJ");
}

}  // namespace

void load_geo_library() { throw not_built(); }
Crs Crs::find(const std::string& /*text*/) { throw not_built(); }
std::unique_ptr<MapFile> create_geotiff_map(const MapContents& /*contents*/) { throw not_built(); }

}  // namespace barynet
