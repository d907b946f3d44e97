barynet_layer(network PUBLIC barynet::surface barynet::fit PRIVATE fmt::fmt)
target_compile_options(barynet_network PRIVATE -fopenmp-simd)
