#include "geo_library.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <filesystem>

#include "barynet/core/error.hpp"

namespace barynet {
namespace {

void* open_library() {
  const std::filesystem::path path = BARYNET_GEOTIFF_LIBRARY;
  void* library = dlopen(path.c_str(), RTLD_LAZY);
  // An installation that was moved has it on the loader's path.
  if (library == nullptr) library = dlopen(path.filename().c_str(), RTLD_LAZY);
  if (library == nullptr)
    throw failure(fmt::format("GeoTIFF and --crs need libgeotiff: {}", dlerror()));
  return library;
}

void* library() {
  static void* const opened = open_library();
  return opened;
}

}  // namespace

void load_geo_library() { library(); }

void* geo_function(const char* name) {
  void* function = dlsym(library(), name);
  if (function == nullptr)
    throw failure(fmt::format("{} and its libraries lack {}", BARYNET_GEOTIFF_LIBRARY, name));
  return function;
}

}  // namespace barynet
