function(library_test name)
  add_executable(test_${name} ${name}_test.cpp)
  target_compile_options(test_${name} PRIVATE -O1)
  target_include_directories(test_${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(test_${name} PRIVATE barynet::barynet ${ARGN})
endfunction()

library_test(serial GTest::gmock_main)
add_test(NAME library.serial COMMAND test_serial)

set(prefix ${CMAKE_CURRENT_BINARY_DIR}/prefix)
add_test(NAME library.uninstall COMMAND ${CMAKE_COMMAND} -E rm -rf ${prefix})
add_test(NAME library.install
  COMMAND ${CMAKE_COMMAND} --install ${PROJECT_BINARY_DIR} --prefix ${prefix} --component library)
add_test(NAME library.installed COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_installed.sh
  ${prefix} ${PROJECT_SOURCE_DIR}/docs/headers.md)
set_tests_properties(library.uninstall library.install PROPERTIES FIXTURES_SETUP installed)
set_tests_properties(library.install PROPERTIES DEPENDS library.uninstall)
set_tests_properties(library.installed PROPERTIES FIXTURES_REQUIRED installed)

# installed_project_test(NAME FOLDER command...) builds a user's project against the installed
# library, and runs the command in its build folder.
function(installed_project_test name folder)
  get_directory_property(link_options LINK_OPTIONS)
  list(JOIN link_options " " link_options)
  add_test(NAME library.${name}
    COMMAND ${CMAKE_CTEST_COMMAND} --build-and-test ${folder} ${CMAKE_CURRENT_BINARY_DIR}/${name}
      --build-generator ${CMAKE_GENERATOR}
      --build-options -DCMAKE_PREFIX_PATH=${prefix} -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}
        "-DCMAKE_EXE_LINKER_FLAGS=${CMAKE_EXE_LINKER_FLAGS} ${link_options}"
      --test-command ${ARGN})
  set_tests_properties(library.${name} PROPERTIES FIXTURES_REQUIRED installed
    TIMEOUT 300 PROCESSORS 3 ENVIRONMENT "${BARYNET_TEST_ENVIRONMENT}")
endfunction()

installed_project_test(user ${CMAKE_CURRENT_SOURCE_DIR}/user
  ${CMAKE_CTEST_COMMAND} --output-on-failure --no-tests=error)
if(NOT BARYNET_MPI)
  return()
endif()

set(example ${PROJECT_SOURCE_DIR}/examples/couple_meshes)
set(three_ranks ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 3)
installed_project_test(example ${example} ${three_ranks} ./couple_meshes)
foreach(name from_c from_fortran)
  installed_project_test(${name} ${PROJECT_SOURCE_DIR}/examples/${name}
    ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 2 ./${name})
endforeach()

# This program starts and stops MPI and PETSc itself, as a simulation code would.
library_test(embedding GTest::gmock)
add_test(NAME library.embedding COMMAND ${three_ranks} $<TARGET_FILE:test_embedding>)
set_tests_properties(library.embedding PROPERTIES
  TIMEOUT 300 PROCESSORS 3 ENVIRONMENT "${BARYNET_TEST_ENVIRONMENT}")

# These list the projects' sources for linting.
add_library(user_programs OBJECT EXCLUDE_FROM_ALL ${example}/couple_meshes.cpp user/solver.cpp)
target_link_libraries(user_programs PRIVATE barynet::barynet)
add_library(user_classifier OBJECT EXCLUDE_FROM_ALL user/classifier.cpp)
target_link_libraries(user_classifier PRIVATE barynet::sigma_pi)
