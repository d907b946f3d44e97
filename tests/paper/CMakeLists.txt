barynet_test(paper RANKS 1 3 LIBRARIES barynet::network Eigen3::Eigen)
target_include_directories(test_paper PRIVATE ${PROJECT_SOURCE_DIR}/src/network)
