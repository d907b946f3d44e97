# find_package(barynet) defines barynet::barynet.

# CMake finds MPI and HDF5 by compiling C, which a C++ project may not have enabled.
enable_language(C)
include(${CMAKE_CURRENT_LIST_DIR}/dependencies.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/barynet-targets.cmake)
