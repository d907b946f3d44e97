barynet_layer(basis PUBLIC barynet::parallel PRIVATE Eigen3::Eigen fmt::fmt)
barynet_use_simd(basis)
