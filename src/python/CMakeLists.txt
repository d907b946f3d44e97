find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 REQUIRED CONFIG)

# The package can be imported from here.
set(package ${PROJECT_BINARY_DIR}/python/barynet)
file(MAKE_DIRECTORY ${package})
file(GLOB scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/barynet
  barynet/*.py barynet/*.pyi barynet/py.typed)
foreach(script ${scripts})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/barynet/${script} ${package}/${script} SYMBOLIC)
endforeach()

set(BARYNET_SITE_PACKAGES "" CACHE STRING "Where to install the Python package, if anywhere")
if(BARYNET_SITE_PACKAGES)
  install(DIRECTORY barynet DESTINATION ${BARYNET_SITE_PACKAGES} COMPONENT python
    PATTERN __pycache__ EXCLUDE)
endif()

function(add_to_package target)
  target_link_options(${target} PRIVATE LINKER:--exclude-libs,ALL,--gc-sections,--as-needed)
  # The last path is the environment's own lib, as seen from site-packages/barynet.
  set_target_properties(${target} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${package} CXX_VISIBILITY_PRESET hidden
    BUILD_RPATH $ORIGIN INSTALL_RPATH "$ORIGIN;$ORIGIN/../../..")
  if(BARYNET_SITE_PACKAGES)
    install(TARGETS ${target} LIBRARY DESTINATION ${BARYNET_SITE_PACKAGES}/barynet COMPONENT python)
  endif()
endfunction()

pybind11_add_module(python_package NO_EXTRAS
  native/call.cpp native/model.cpp native/module.cpp native/regrid.cpp native/sigma_pi.cpp
  native/studies.cpp)
set_target_properties(python_package PROPERTIES OUTPUT_NAME _core)
target_compile_definitions(python_package PRIVATE BARYNET_VERSION="${PROJECT_VERSION}")
target_compile_options(python_package PRIVATE -O1)
target_link_libraries(python_package PRIVATE barynet::io barynet::study barynet::mpi)
barynet_unite(python_package)
add_to_package(python_package)

if(BARYNET_MPI)
  barynet_fit_library(python_fit ${package})
  add_to_package(python_fit)
  target_link_libraries(python_package PRIVATE barynet::fit_on_demand)
  add_dependencies(python_package python_fit)
endif()
