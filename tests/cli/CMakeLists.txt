barynet_test(cli LIBRARIES barynet::io fmt::fmt)
target_sources(test_cli PRIVATE ${PROJECT_SOURCE_DIR}/src/cli/options/deck.cpp)

# Libraries that tests preload into the program, and look for beside it.
foreach(name failing_disk profiler)
  add_library(${name} MODULE preloaded/${name}.cpp)
  target_link_libraries(${name} PRIVATE ${CMAKE_DL_LIBS})
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY $<TARGET_FILE_DIR:barynet>)
endforeach()
target_link_libraries(profiler PRIVATE MPI::MPI_CXX)

barynet_program_tests(cli)
