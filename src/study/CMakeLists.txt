barynet_layer(study
  PUBLIC barynet::network barynet::parallel PRIVATE PkgConfig::muparser Boost::headers fmt::fmt)
