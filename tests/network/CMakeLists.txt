barynet_test(network SIMD RANKS 1 2 3 4 LIBRARIES barynet::network)
target_include_directories(test_network PRIVATE ${PROJECT_SOURCE_DIR}/src/fit)
