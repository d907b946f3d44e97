cmake_minimum_required(VERSION 3.22)
project(from_c LANGUAGES C)

find_package(barynet 0.1 REQUIRED)
add_executable(from_c from_c.c)
target_link_libraries(from_c PRIVATE barynet::barynet m)
