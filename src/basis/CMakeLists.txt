barynet_layer(basis PUBLIC barynet::geometry)
barynet_use_simd(basis)
