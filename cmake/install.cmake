include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

# barynet::barynet is the whole library, in this build and once installed.
add_library(barynet_library INTERFACE)
add_library(barynet::barynet ALIAS barynet_library)
set_target_properties(barynet_library PROPERTIES EXPORT_NAME barynet)
# The caller starts PETSc, so it needs its headers too.
target_link_libraries(barynet_library INTERFACE PkgConfig::PETSc)
install(TARGETS barynet_library EXPORT barynet)

foreach(layer ${BARYNET_LIBRARY_LAYERS})
  target_link_libraries(barynet_library INTERFACE barynet_${layer})
  set_target_properties(barynet_${layer} PROPERTIES EXPORT_NAME ${layer})
  install(TARGETS barynet_${layer} EXPORT barynet ARCHIVE COMPONENT library)
endforeach()
install(DIRECTORY include/barynet TYPE INCLUDE COMPONENT library)

set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/barynet)
write_basic_package_version_file(barynet-config-version.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT barynet FILE barynet-targets.cmake NAMESPACE barynet::
  DESTINATION ${config_folder} COMPONENT library)
install(FILES cmake/barynet-config.cmake cmake/dependencies.cmake
  ${PROJECT_BINARY_DIR}/barynet-config-version.cmake
  DESTINATION ${config_folder} COMPONENT library)

install(TARGETS barynet RUNTIME COMPONENT program)
install(FILES LICENSE TYPE DOC RENAME copyright COMPONENT program)
install(FILES README.md CHANGELOG.md TYPE DOC COMPONENT program)
install(DIRECTORY docs examples TYPE DOC COMPONENT program)
install(DIRECTORY input jobs DESTINATION ${CMAKE_INSTALL_DATADIR}/barynet
  USE_SOURCE_PERMISSIONS COMPONENT program
  # These build from a checkout.
  REGEX "/(setup|quickstart|test|sanitize)\\.sh$|/__pycache__$" EXCLUDE)
