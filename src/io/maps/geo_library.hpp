#pragma once

namespace barynet {

// libgeotiff brings libtiff, PROJ and a dozen more libraries, which would add a quarter to every
// run's start-up. So it is loaded by the runs that need it.

/// Throws if this build or this machine lacks it.
void load_geo_library();
/// A function of any of those libraries.
[[nodiscard]] void* geo_function(const char* name);

/// The function, with the type that its header declares.
#define BARYNET_GEO(function) reinterpret_cast<decltype(&(function))>(geo_function(#function))

}  // namespace barynet
