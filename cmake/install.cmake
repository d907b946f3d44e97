include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

# barynet::barynet is the whole library, in this build and once installed.
add_library(barynet_library INTERFACE)
add_library(barynet::barynet ALIAS barynet_library)
set_target_properties(barynet_library PROPERTIES EXPORT_NAME barynet)
install(TARGETS barynet_library EXPORT barynet)

# A helper target of ours that a layer links needs install(TARGETS helper EXPORT barynet) too.
foreach(layer ${BARYNET_LIBRARY_LAYERS})
  if(TARGET barynet_${layer})
    target_link_libraries(barynet_library INTERFACE barynet_${layer})
    set_target_properties(barynet_${layer} PROPERTIES EXPORT_NAME ${layer})
    install(TARGETS barynet_${layer} EXPORT barynet ARCHIVE COMPONENT library)
    install(DIRECTORY include/barynet/${layer} DESTINATION include/barynet COMPONENT library)
  endif()
endforeach()

set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/barynet)
write_basic_package_version_file(barynet-config-version.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT barynet FILE barynet-targets.cmake NAMESPACE barynet::
  DESTINATION ${config_folder} COMPONENT library)
install(FILES cmake/barynet-config.cmake cmake/dependencies.cmake
  ${PROJECT_BINARY_DIR}/barynet-config-version.cmake
  DESTINATION ${config_folder} COMPONENT library)

if(TARGET barynet)
  install(TARGETS barynet RUNTIME COMPONENT program)
endif()
install(FILES LICENSE TYPE DOC RENAME copyright COMPONENT program)
install(FILES README.md TYPE DOC COMPONENT program OPTIONAL)
install(DIRECTORY docs TYPE DOC COMPONENT program OPTIONAL)
install(DIRECTORY input jobs DESTINATION ${CMAKE_INSTALL_DATADIR}/barynet
  USE_SOURCE_PERMISSIONS COMPONENT program OPTIONAL
  # These build from a checkout.
  REGEX "/(setup|quickstart|test)\\.sh$|/__pycache__$" EXCLUDE)
