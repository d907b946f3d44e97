include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(public ${PROJECT_BINARY_DIR}/public)
file(GLOB_RECURSE headers CONFIGURE_DEPENDS include/*)
add_custom_command(OUTPUT ${public}/symbols.map
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR}/include/barynet -DOUTPUT=${public}
    -P ${CMAKE_CURRENT_LIST_DIR}/public_headers.cmake
  DEPENDS ${headers} ${CMAKE_CURRENT_LIST_DIR}/public_headers.cmake
  COMMENT "Gathering the public headers")
add_custom_target(public_headers DEPENDS ${public}/symbols.map)
install(DIRECTORY ${public}/barynet TYPE INCLUDE COMPONENT library)

# barynet_shared_library(NAME FILE layers...) installs barynet::NAME as libFILE.so. It is linked
# from the layers' own objects, and shows only what the public headers declare.
function(barynet_shared_library name file)
  set(target shared_${name})
  add_library(${target} SHARED)
  add_dependencies(${target} public_headers)
  foreach(layer ${ARGN})
    get_target_property(type barynet_${layer} TYPE)
    if(type STREQUAL STATIC_LIBRARY)
      target_sources(${target} PRIVATE $<TARGET_OBJECTS:barynet_${layer}>)
      target_link_libraries(${target} PRIVATE barynet_${layer})
    endif()
  endforeach()
  target_compile_features(${target} INTERFACE cxx_std_20)
  target_include_directories(${target} INTERFACE $<INSTALL_INTERFACE:include>)
  # Each library calls its own copy of `core`, also in a program that links both.
  target_link_options(${target} PRIVATE
    LINKER:--version-script=${public}/symbols.map,-Bsymbolic-functions,--gc-sections,--as-needed)
  set_target_properties(${target} PROPERTIES
    EXPORT_NAME ${name} OUTPUT_NAME ${file} LINKER_LANGUAGE CXX LINK_DEPENDS ${public}/symbols.map
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  install(TARGETS ${target} EXPORT barynet LIBRARY COMPONENT library)
endfunction()

barynet_shared_library(barynet barynet ${BARYNET_LIBRARY_LAYERS})
barynet_shared_library(sigma_pi barynet_sigma_pi core sigma_pi)
if(BARYNET_MPI)
  target_compile_definitions(shared_barynet INTERFACE BARYNET_WITH_MPI)
  target_link_libraries(shared_barynet INTERFACE MPI::MPI_CXX PkgConfig::PETSc)
endif()

set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/barynet)
configure_file(cmake/barynet-config.cmake.in barynet-config.cmake @ONLY)
# Source written for one version builds with every later one of the same major version.
write_basic_package_version_file(barynet-config-version.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT barynet FILE barynet-targets.cmake NAMESPACE barynet::
  DESTINATION ${config_folder} COMPONENT library)
install(FILES ${PROJECT_BINARY_DIR}/barynet-config.cmake
  ${PROJECT_BINARY_DIR}/barynet-config-version.cmake src/c/barynet.f90
  DESTINATION ${config_folder} COMPONENT library)

if(NOT BARYNET_MPI)
  return()
endif()
install(TARGETS barynet RUNTIME COMPONENT program)
install(TARGETS program_fit LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/barynet COMPONENT program)
file(RELATIVE_PATH to_fit ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/barynet)
set_target_properties(barynet PROPERTIES INSTALL_RPATH $ORIGIN/${to_fit})
install(FILES LICENSE TYPE DOC RENAME copyright COMPONENT program)
install(FILES README.md CHANGELOG.md LICENSE TYPE DOC COMPONENT program)
install(DIRECTORY docs examples TYPE DOC COMPONENT program)
install(DIRECTORY input jobs DESTINATION ${CMAKE_INSTALL_DATADIR}/barynet
  USE_SOURCE_PERMISSIONS COMPONENT program
  # These build from a checkout.
  REGEX "/(setup|quickstart|test|sanitize|races)\\.sh$|/__pycache__$" EXCLUDE)
