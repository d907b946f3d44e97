barynet_test(geometry SIMD LIBRARIES barynet::geometry)
