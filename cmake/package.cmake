# `cpack` in the build folder makes two Debian packages: barynet and libbarynet-dev.
# It needs Debian's dpkg-dev and file, to list the shared libraries that they load.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The barynet authors")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_COMPONENTS_ALL program library)

set(CPACK_DEBIAN_PROGRAM_PACKAGE_NAME barynet)
set(CPACK_DEBIAN_PROGRAM_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PROGRAM_DESCRIPTION "The program, its manual, example decks and job scripts.")
set(CPACK_DEBIAN_PROGRAM_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PROGRAM_PACKAGE_DEPENDS "openmpi-bin, libgeotiff5")

set(CPACK_DEBIAN_LIBRARY_PACKAGE_NAME libbarynet-dev)
set(CPACK_DEBIAN_LIBRARY_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_LIBRARY_DESCRIPTION "The shared libraries, their headers and the CMake package.")
set(CPACK_DEBIAN_LIBRARY_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_LIBRARY_PACKAGE_DEPENDS "pkgconf, libopenmpi-dev, libpetsc-real-dev")

include(CPack)
