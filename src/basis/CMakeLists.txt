barynet_layer(basis PUBLIC barynet::geometry PRIVATE Eigen3::Eigen fmt::fmt)
barynet_use_simd(basis)
