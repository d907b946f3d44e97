find_package(GTest REQUIRED)

# Tests run as root in containers, and on more ranks than there are cores.
set(BARYNET_TEST_ENVIRONMENT
  OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
  OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_mpi_yield_when_idle=1
  OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader
  OPENBLAS_NUM_THREADS=1
  # Open MPI 5's names for two of those
  PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe PRTE_MCA_hwloc_default_binding_policy=none)

if(BARYNET_MPI)
  add_library(barynet_mpi_test_main STATIC support/mpi_main.cpp)
  target_link_libraries(barynet_mpi_test_main PUBLIC GTest::gmock barynet::mpi PkgConfig::PETSc)
endif()

# barynet_test(LAYER [SIMD] [RANKS counts...] LIBRARIES ...) builds tests/LAYER/*.cpp as one program.
# With RANKS it runs under MPI and PETSc, once at each count. With SIMD it runs once more, on
# one rank and without AVX-512.
function(barynet_test layer)
  cmake_parse_arguments(TEST "SIMD" "" "RANKS;LIBRARIES" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  set(program test_${layer})
  add_executable(${program} ${sources})
  barynet_unite(${program})
  target_compile_options(${program} PRIVATE -O1)
  target_include_directories(${program}
    PRIVATE ${PROJECT_SOURCE_DIR}/tests ${PROJECT_SOURCE_DIR}/src/${layer})
  target_link_libraries(${program} PRIVATE ${TEST_LIBRARIES})
  if(TEST_SIMD)
    target_sources(${program} PRIVATE ${PROJECT_SOURCE_DIR}/tests/support/without_avx512.cpp)
    target_link_libraries(${program} PRIVATE PkgConfig::Highway)
    add_test(NAME ${layer}.without_avx512 COMMAND ${program})
    set_tests_properties(${layer}.without_avx512 PROPERTIES
      TIMEOUT 300 ENVIRONMENT "BARYNET_TEST_WITHOUT_AVX512=1;${BARYNET_TEST_ENVIRONMENT}")
  endif()
  if(NOT TEST_RANKS)
    target_link_libraries(${program} PRIVATE GTest::gmock_main)
    add_test(NAME ${layer} COMMAND ${program})
    set_tests_properties(${layer} PROPERTIES TIMEOUT 300)
    return()
  endif()
  target_link_libraries(${program} PRIVATE barynet_mpi_test_main)
  foreach(ranks ${TEST_RANKS})
    add_test(NAME ${layer}.${ranks}_ranks
      COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} $<TARGET_FILE:${program}>)
    set_tests_properties(${layer}.${ranks}_ranks PROPERTIES
      TIMEOUT 300 PROCESSORS ${ranks} ENVIRONMENT "${BARYNET_TEST_ENVIRONMENT}")
  endforeach()
endfunction()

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

# Each test_NAME.py in the calling folder runs the program, as the test SUITE.NAME.
function(barynet_program_tests suite)
  file(GLOB scripts CONFIGURE_DEPENDS test_*.py)
  set(environment ${BARYNET_TEST_ENVIRONMENT} BARYNET=$<TARGET_FILE:barynet>
    MPIEXEC=${MPIEXEC_EXECUTABLE} PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/cli)
  foreach(script ${scripts})
    get_filename_component(name ${script} NAME_WE)
    string(REPLACE test_ ${suite}. name ${name})
    add_test(NAME ${name} COMMAND ${BARYNET_TEST_PYTHON} -B -m unittest -v ${script}
      WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
    set_tests_properties(${name} PROPERTIES TIMEOUT 300 ENVIRONMENT "${environment}")
  endforeach()
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
if(NOT BARYNET_MPI)
  list(FILTER suites INCLUDE REGEX "/(core|geometry|library|python|sigma_pi|threads)/CMakeLists.txt$")
endif()
foreach(suite ${suites})
  get_filename_component(folder ${suite} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
