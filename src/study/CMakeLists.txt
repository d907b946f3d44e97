barynet_layer(study
  PUBLIC barynet::network barynet::sigma_pi PRIVATE PkgConfig::muparser Boost::headers fmt::fmt)
target_compile_options(barynet_study PRIVATE -fopenmp-simd)
