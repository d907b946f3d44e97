barynet_layer(network PUBLIC barynet::parallel PRIVATE barynet::basis PkgConfig::PETSc fmt::fmt)
barynet_use_simd(network)
