barynet_layer(io PUBLIC barynet::network barynet::sigma_pi
  PRIVATE barynet::mpi HDF5::HDF5 PkgConfig::NetCDF PkgConfig::utf8proc ZLIB::ZLIB
  Boost::headers fmt::fmt)
target_compile_definitions(barynet_io PRIVATE BARYNET_VERSION="${PROJECT_VERSION}")
find_path(FAST_FLOAT_INCLUDE_DIR fast_float/fast_float.h REQUIRED)
target_include_directories(barynet_io SYSTEM PRIVATE ${FAST_FLOAT_INCLUDE_DIR})
