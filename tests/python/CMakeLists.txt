if(NOT BARYNET_PYTHON)
  return()
endif()
find_package(Python REQUIRED COMPONENTS Interpreter)

set(environment ${BARYNET_TEST_ENVIRONMENT} PYTHONPATH=${PROJECT_BINARY_DIR}/python)
if(BARYNET_MPI)
  list(APPEND environment BARYNET=$<TARGET_FILE:barynet> MPIEXEC=${MPIEXEC_EXECUTABLE})
endif()

# Each test_NAME.py here is the test python.NAME.
file(GLOB scripts CONFIGURE_DEPENDS test_*.py)
foreach(script ${scripts})
  get_filename_component(name ${script} NAME_WE)
  string(REPLACE test_ python. name ${name})
  add_test(NAME ${name} COMMAND ${Python_EXECUTABLE} -B -m pytest -q -p no:cacheprovider ${script})
  set_tests_properties(${name} PROPERTIES TIMEOUT 300 ENVIRONMENT "${environment}")
endforeach()
