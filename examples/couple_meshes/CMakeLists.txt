cmake_minimum_required(VERSION 3.22)
project(couple_meshes LANGUAGES CXX)

find_package(barynet 0.1 REQUIRED)
add_executable(couple_meshes couple_meshes.cpp)
target_link_libraries(couple_meshes PRIVATE barynet::barynet)
