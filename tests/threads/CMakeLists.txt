barynet_test(threads LIBRARIES barynet::network)
