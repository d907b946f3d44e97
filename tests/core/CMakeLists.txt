barynet_test(core LIBRARIES barynet::core)
