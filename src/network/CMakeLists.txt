barynet_layer(network PUBLIC barynet::parallel PRIVATE PkgConfig::PETSc fmt::fmt)
barynet_use_simd(network)
