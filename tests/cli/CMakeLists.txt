barynet_test(cli LIBRARIES barynet::io fmt::fmt)
target_sources(test_cli PRIVATE ${PROJECT_SOURCE_DIR}/src/cli/options/deck.cpp)

# Libraries that tests preload into the program, and look for beside it.
foreach(name failing_disk profiler)
  add_library(${name} MODULE preloaded/${name}.cpp)
  target_link_libraries(${name} PRIVATE ${CMAKE_DL_LIBS})
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY $<TARGET_FILE_DIR:barynet>)
endforeach()
target_link_libraries(profiler PRIVATE MPI::MPI_CXX)

# The first python3 on the path may not be the system's, which has the packages.
find_program(BARYNET_SYSTEM_PYTHON python3 PATHS /usr/bin NO_DEFAULT_PATH)
find_program(BARYNET_PATH_PYTHON python3)
foreach(python ${BARYNET_SYSTEM_PYTHON} ${BARYNET_PATH_PYTHON})
  if(NOT BARYNET_TEST_PYTHON)
    execute_process(COMMAND ${python} -c "import h5py, scipy" RESULT_VARIABLE failed ERROR_QUIET)
    if(NOT failed)
      set(BARYNET_TEST_PYTHON ${python} CACHE FILEPATH "A Python with h5py and SciPy")
    endif()
  endif()
endforeach()
if(NOT BARYNET_TEST_PYTHON)
  message(WARNING "No python3 has h5py and SciPy, so the program's tests will fail")
  set(BARYNET_TEST_PYTHON python3)
endif()

# Each test_NAME.py here runs the program, as the test cli.NAME.
file(GLOB scripts CONFIGURE_DEPENDS test_*.py)
foreach(script ${scripts})
  get_filename_component(name ${script} NAME_WE)
  string(REPLACE test_ cli. name ${name})
  add_test(NAME ${name} COMMAND ${BARYNET_TEST_PYTHON} -B -m unittest -v ${script}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES TIMEOUT 300 ENVIRONMENT
    "${BARYNET_TEST_ENVIRONMENT};BARYNET=$<TARGET_FILE:barynet>;MPIEXEC=${MPIEXEC_EXECUTABLE}")
endforeach()
