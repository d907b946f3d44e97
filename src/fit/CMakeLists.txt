barynet_layer(fit PUBLIC barynet::surface PRIVATE barynet::mpi PkgConfig::PETSc fmt::fmt)
target_compile_options(barynet_fit PRIVATE -fopenmp-simd)
