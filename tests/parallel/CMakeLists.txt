barynet_test(parallel RANKS 1 2 3 4 LIBRARIES barynet::parallel)
