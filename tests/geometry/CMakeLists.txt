barynet_test(geometry LIBRARIES barynet::geometry)
