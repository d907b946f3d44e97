# This program starts and stops MPI and PETSc itself, as a simulation code would.
add_executable(test_library embedding_test.cpp)
target_compile_options(test_library PRIVATE -O1)
target_include_directories(test_library PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(test_library PRIVATE barynet::barynet GTest::gmock)

# The test below builds the example as a project of its own. This target lists it for linting.
set(example ${PROJECT_SOURCE_DIR}/examples/couple_meshes)
add_executable(couple_meshes EXCLUDE_FROM_ALL ${example}/couple_meshes.cpp)
target_link_libraries(couple_meshes PRIVATE barynet::barynet)

set(prefix ${CMAKE_CURRENT_BINARY_DIR}/prefix)
set(example_build ${CMAKE_CURRENT_BINARY_DIR}/example)
set(three_ranks ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 3)
get_directory_property(link_options LINK_OPTIONS)
list(JOIN link_options " " link_options)

add_test(NAME library.embedding COMMAND ${three_ranks} $<TARGET_FILE:test_library>)
add_test(NAME library.install
  COMMAND ${CMAKE_COMMAND} --install ${PROJECT_BINARY_DIR} --prefix ${prefix} --component library)
add_test(NAME library.example
  COMMAND ${CMAKE_CTEST_COMMAND} --build-and-test ${example} ${example_build}
    --build-generator ${CMAKE_GENERATOR}
    --build-options -DCMAKE_PREFIX_PATH=${prefix} -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}
      "-DCMAKE_EXE_LINKER_FLAGS=${CMAKE_EXE_LINKER_FLAGS} ${link_options}"
    --test-command ${three_ranks} ${example_build}/couple_meshes)
set_tests_properties(library.install PROPERTIES FIXTURES_SETUP installed)
set_tests_properties(library.example PROPERTIES FIXTURES_REQUIRED installed)
set_tests_properties(library.embedding library.example PROPERTIES
  TIMEOUT 300 PROCESSORS 3 ENVIRONMENT "${BARYNET_TEST_ENVIRONMENT}")
