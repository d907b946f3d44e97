barynet_test(io RANKS 1 3 LIBRARIES barynet::io PkgConfig::NetCDF fmt::fmt)
