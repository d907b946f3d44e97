cmake_minimum_required(VERSION 3.22)
project(from_fortran LANGUAGES Fortran)

find_package(barynet 0.1 REQUIRED)
find_package(MPI REQUIRED COMPONENTS Fortran)
add_executable(from_fortran from_fortran.f90 ${barynet_FORTRAN_SOURCE})
target_link_libraries(from_fortran PRIVATE barynet::barynet MPI::MPI_Fortran)
