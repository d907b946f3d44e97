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

option(BARYNET_TESTS "Build the tests" ON)
option(BARYNET_SANITIZE "Build with the address and undefined-behaviour sanitizers" OFF)

include(cmake/dependencies.cmake)
find_package(Boost REQUIRED CONFIG COMPONENTS program_options)
include(cmake/layers.cmake)

set(BARYNET_LIBRARY_LAYERS core geometry sigma_pi parallel mpi basis surface fit network io study)
foreach(layer ${BARYNET_LIBRARY_LAYERS} cli)
  add_subdirectory(src/${layer})
endforeach()

include(cmake/install.cmake)
include(cmake/package.cmake)
add_subdirectory(bench)

if(BARYNET_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
