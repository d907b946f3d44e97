if(NOT BARYNET_MPI)
  barynet_layer(fit PUBLIC barynet::surface PRIVATE fmt::fmt
    SOURCES given_channels.cpp without_petsc.cpp)
  return()
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/without_petsc\\.cpp$")
barynet_layer(fit PUBLIC barynet::surface PRIVATE barynet::mpi PkgConfig::PETSc fmt::fmt
  SOURCES ${sources})
target_compile_options(barynet_fit PRIVATE -fopenmp-simd)

# This lists the other build's source for linting.
add_library(fit_without_petsc OBJECT EXCLUDE_FROM_ALL without_petsc.cpp)
target_link_libraries(fit_without_petsc PRIVATE barynet::fit)
