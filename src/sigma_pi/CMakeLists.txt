barynet_layer(sigma_pi PUBLIC barynet::core PRIVATE PkgConfig::Highway fmt::fmt)
