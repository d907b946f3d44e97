file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
if(BARYNET_GEOTIFF_LIBRARY)
  list(FILTER sources EXCLUDE REGEX "/without_geotiff\\.cpp$")
else()
  list(FILTER sources EXCLUDE REGEX "/(crs|geo_library|geotiff_map)\\.cpp$")
endif()
barynet_layer(io PUBLIC barynet::network barynet::sigma_pi
  PRIVATE barynet::mpi HDF5::HDF5 PkgConfig::NetCDF PkgConfig::utf8proc ZLIB::ZLIB
  Boost::headers fmt::fmt ${CMAKE_DL_LIBS} SOURCES ${sources})
target_compile_definitions(barynet_io PRIVATE BARYNET_VERSION="${PROJECT_VERSION}")
find_path(FAST_FLOAT_INCLUDE_DIR fast_float/fast_float.h REQUIRED)
target_include_directories(barynet_io SYSTEM PRIVATE ${FAST_FLOAT_INCLUDE_DIR})
if(BARYNET_GEOTIFF_LIBRARY)
  list(REMOVE_ITEM BARYNET_GEOTIFF_HEADERS ${CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES})
  list(TRANSFORM BARYNET_GEOTIFF_HEADERS PREPEND -isystem)
  set_source_files_properties(maps/crs.cpp maps/geotiff_map.cpp PROPERTIES
    COMPILE_OPTIONS "${BARYNET_GEOTIFF_HEADERS}")
  set_source_files_properties(maps/geo_library.cpp PROPERTIES
    COMPILE_DEFINITIONS BARYNET_GEOTIFF_LIBRARY="${BARYNET_GEOTIFF_LIBRARY}")
  # This lists the other build's source for linting.
  add_library(io_without_geotiff OBJECT EXCLUDE_FROM_ALL maps/without_geotiff.cpp)
  target_include_directories(io_without_geotiff PRIVATE .)
  target_link_libraries(io_without_geotiff PRIVATE barynet::io)
endif()
