# What the library links. It is installed too, and find_package(barynet) reads it.
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED COMPONENTS C CXX)
set(HDF5_PREFER_PARALLEL ON)
find_package(HDF5 REQUIRED COMPONENTS C)
if(NOT HDF5_IS_PARALLEL)
  message(FATAL_ERROR "barynet needs an HDF5 built with MPI")
endif()
find_package(PkgConfig REQUIRED)
pkg_check_modules(PETSc REQUIRED IMPORTED_TARGET PETSc>=3.18)
# Debian's plain netCDF would bring a second, serial HDF5 into the process.
pkg_search_module(NetCDF REQUIRED IMPORTED_TARGET netcdf-mpi netcdf)
if(NetCDF_MODULE_NAME STREQUAL netcdf-mpi)
  # Its pkg-config file names the folder of the serial headers.
  set_property(TARGET PkgConfig::NetCDF APPEND PROPERTY
    INTERFACE_INCLUDE_DIRECTORIES ${NetCDF_PREFIX}/include)
endif()
pkg_check_modules(Highway REQUIRED IMPORTED_TARGET libhwy)
pkg_check_modules(muparser REQUIRED IMPORTED_TARGET muparser)
find_package(Boost REQUIRED CONFIG)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(fmt REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
