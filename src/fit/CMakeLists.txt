if(NOT BARYNET_MPI)
  barynet_layer(fit PUBLIC barynet::surface PRIVATE fmt::fmt
    SOURCES given_channels.cpp without_petsc.cpp)
  return()
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/(without_petsc\\.cpp$|on_demand/)")
barynet_layer(fit PUBLIC barynet::surface PRIVATE barynet::mpi PkgConfig::PETSc fmt::fmt
  SOURCES ${sources})
target_compile_options(barynet_fit PRIVATE -fopenmp-simd)

# A front that links this loads libbarynet_fit.so, and with it PETSc, only when a run needs them.
add_library(barynet_fit_on_demand OBJECT on_demand/loader.cpp)
add_library(barynet::fit_on_demand ALIAS barynet_fit_on_demand)
set_target_properties(barynet_fit_on_demand PROPERTIES CXX_VISIBILITY_PRESET hidden)
target_link_libraries(barynet_fit_on_demand PUBLIC barynet::fit barynet::mpi ${CMAKE_DL_LIBS})
target_link_options(barynet_fit_on_demand INTERFACE LINKER:--as-needed)

# barynet_fit_library(TARGET FOLDER) builds that library there.
include(${PROJECT_SOURCE_DIR}/cmake/load_order.cmake)
function(barynet_fit_library target folder)
  add_library(${target} MODULE ${PROJECT_SOURCE_DIR}/src/fit/on_demand/library.cpp)
  target_link_libraries(${target} PRIVATE barynet::fit barynet::mpi PkgConfig::PETSc)
  target_link_options(${target} PRIVATE LINKER:--exclude-libs,ALL,--gc-sections,--as-needed)
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME barynet_fit LIBRARY_OUTPUT_DIRECTORY ${folder} CXX_VISIBILITY_PRESET hidden)
  barynet_load_busy_libraries_first(${target})
endfunction()

# This lists the other build's source for linting.
add_library(fit_without_petsc OBJECT EXCLUDE_FROM_ALL without_petsc.cpp)
target_link_libraries(fit_without_petsc PRIVATE barynet::fit)
