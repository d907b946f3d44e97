# The program is the layer: nothing links it, and its MPI wrappers must be in the executable.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(barynet ${sources})
target_compile_definitions(barynet PRIVATE BARYNET_VERSION="${PROJECT_VERSION}")
# No kernel lives here, and -O1 halves the time to compile.
target_compile_options(barynet PRIVATE -O1)
target_link_libraries(barynet PRIVATE
  barynet::io barynet::study barynet::network barynet::sigma_pi
  Boost::program_options PkgConfig::PETSc fmt::fmt)
