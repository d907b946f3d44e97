barynet_test(paper RANKS 1 3 LIBRARIES barynet::network Eigen3::Eigen)
