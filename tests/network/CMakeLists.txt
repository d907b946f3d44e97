barynet_test(network SIMD RANKS 1 2 3 4 LIBRARIES barynet::network)
