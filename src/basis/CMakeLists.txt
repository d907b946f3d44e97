barynet_layer(basis PUBLIC barynet::geometry PRIVATE Eigen3::Eigen)
barynet_use_simd(basis)
