barynet_test(kriging SIMD LIBRARIES barynet::basis)
target_include_directories(test_kriging PRIVATE ${PROJECT_SOURCE_DIR}/src/basis)
