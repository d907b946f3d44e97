barynet_test(c RANKS 1 2 LIBRARIES barynet::c)
