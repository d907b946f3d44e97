# The program is the layer: nothing links it, and its MPI wrappers must be in the executable.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(barynet ${sources})
barynet_unite(barynet)
# It defines MPI's functions, whose names are macros after PETSc's headers.
set_source_files_properties(runtime/usage_meter.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(barynet PRIVATE .)
target_compile_definitions(barynet PRIVATE BARYNET_VERSION="${PROJECT_VERSION}")
# No kernel lives here, and -O1 halves the time to compile.
target_compile_options(barynet PRIVATE -O1)
# Below -O2, freeing a batch's buffers runs an empty loop over them.
set_source_files_properties(commands/predict.cpp PROPERTIES COMPILE_OPTIONS -O2)
target_link_libraries(barynet PRIVATE
  barynet::io barynet::study barynet::network barynet::sigma_pi barynet::mpi
  Boost::program_options PkgConfig::PETSc fmt::fmt ${CMAKE_DL_LIBS})
include(${PROJECT_SOURCE_DIR}/cmake/load_order.cmake)
barynet_load_busy_libraries_first(barynet)
