barynet_test(network RANKS 1 2 3 4 LIBRARIES barynet::network)
