barynet_layer(surface PUBLIC barynet::basis PRIVATE fmt::fmt Eigen3::Eigen)
barynet_use_simd(surface)
