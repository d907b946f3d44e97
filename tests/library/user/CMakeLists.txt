# Programs as the manual of version 0.1.0 told users to write them. They must go on building.
cmake_minimum_required(VERSION 3.22)
project(user LANGUAGES CXX)

find_package(barynet 0.1 REQUIRED)
enable_testing()

add_executable(classifier classifier.cpp)
target_link_libraries(classifier PRIVATE barynet::sigma_pi)
add_test(NAME classifier COMMAND classifier)

if(barynet_WITH_MPI)
  add_executable(solver solver.cpp)
  target_link_libraries(solver PRIVATE barynet::barynet)
  add_test(NAME solver COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 2 $<TARGET_FILE:solver>)
endif()

# Each installed header compiles on its own.
get_target_property(folder barynet::barynet INTERFACE_INCLUDE_DIRECTORIES)
file(GLOB_RECURSE headers RELATIVE ${folder} ${folder}/barynet/*)
add_library(headers OBJECT)
target_link_libraries(headers PRIVATE barynet::barynet)
foreach(header ${headers})
  file(CONFIGURE OUTPUT ${header}.cpp CONTENT "#include <${header}>\n")
  target_sources(headers PRIVATE ${PROJECT_BINARY_DIR}/${header}.cpp)
endforeach()
