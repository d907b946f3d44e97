cmake_minimum_required(VERSION 3.22)
project(barynet VERSION 0.1.0 LANGUAGES C CXX
  DESCRIPTION "Scattered-data prediction with error bounds, in 1 to 1,000 dimensions")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

option(BARYNET_MPI "Build with MPI and PETSc, which the program and fewer channels need" ON)
option(BARYNET_PYTHON "Build the Python package, in the build folder's python/" OFF)
option(BARYNET_TESTS "Build the tests" ON)
option(BARYNET_ASSERTIONS "Check assertions even in an optimised build" OFF)
set(BARYNET_SANITIZE OFF CACHE STRING
  "ON for the address and undefined-behaviour sanitizers, or `thread` for ThreadSanitizer")
set(BARYNET_UNITY ON CACHE STRING
  "ON compiles each folder as one unit, but for the numerical layers; `all` for those too")

include(cmake/dependencies.cmake)
include(cmake/layers.cmake)

set(BARYNET_LIBRARY_LAYERS core geometry sigma_pi parallel mpi basis surface fit network io study c)

# In this build, barynet::barynet is every layer, with its internal headers.
add_library(barynet_library INTERFACE)
add_library(barynet::barynet ALIAS barynet_library)
foreach(layer ${BARYNET_LIBRARY_LAYERS})
  add_subdirectory(src/${layer})
  target_link_libraries(barynet_library INTERFACE barynet_${layer})
endforeach()

if(BARYNET_MPI)
  target_link_libraries(barynet_library INTERFACE PkgConfig::PETSc)
  add_subdirectory(src/cli)
  add_subdirectory(bench)
endif()

if(BARYNET_PYTHON)
  add_subdirectory(src/python)
endif()

include(cmake/install.cmake)
if(BARYNET_MPI)
  include(cmake/package.cmake)
endif()

if(BARYNET_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
