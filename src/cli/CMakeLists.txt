# The program is the layer: nothing links it, and its MPI wrappers must be in the executable.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(barynet ${sources})
barynet_unite(barynet)
target_include_directories(barynet PRIVATE .)
target_compile_definitions(barynet PRIVATE BARYNET_VERSION="${PROJECT_VERSION}")
# No kernel lives here, and -O1 halves the time to compile.
target_compile_options(barynet PRIVATE -O1)
# Below -O2, freeing a batch's buffers runs an empty loop over them.
set_source_files_properties(commands/predict.cpp PROPERTIES COMPILE_OPTIONS -O2)
target_link_libraries(barynet PRIVATE
  barynet::io barynet::study barynet::network barynet::sigma_pi barynet::mpi
  barynet::fit_on_demand Boost::program_options fmt::fmt ${CMAKE_DL_LIBS})
target_include_directories(barynet SYSTEM PRIVATE ${PETSc_INCLUDE_DIRS})

barynet_fit_library(program_fit ${PROJECT_BINARY_DIR}/lib/barynet)
add_dependencies(barynet program_fit)
set_target_properties(barynet PROPERTIES BUILD_RPATH ${PROJECT_BINARY_DIR}/lib/barynet)
