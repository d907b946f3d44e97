add_executable(library_benchmark EXCLUDE_FROM_ALL library.cpp)
target_include_directories(library_benchmark PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(library_benchmark PRIVATE barynet::barynet)

# CGAL is under the GPL: its driver is built only on request, and never installed.
set(CGAL_DO_NOT_WARN_ABOUT_CMAKE_BUILD_TYPE ON)
set(CGAL_DATA_DIR ${CMAKE_CURRENT_BINARY_DIR})
find_package(CGAL QUIET)
if(CGAL_FOUND)
  add_executable(cgal_linear EXCLUDE_FROM_ALL peers/cgal_linear.cpp)
  target_compile_options(cgal_linear PRIVATE -O3 -march=native)
  target_link_libraries(cgal_linear PRIVATE CGAL::CGAL HDF5::HDF5 MPI::MPI_CXX)
endif()
