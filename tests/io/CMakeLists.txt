barynet_test(io RANKS 1 3 LIBRARIES barynet::io barynet::study PkgConfig::NetCDF fmt::fmt)
