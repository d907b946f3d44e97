barynet_layer(network PUBLIC barynet::parallel PRIVATE barynet::basis barynet::mpi PkgConfig::PETSc fmt::fmt
  Eigen3::Eigen)
barynet_use_simd(network)
