barynet_test(sigma_pi LIBRARIES barynet::sigma_pi PkgConfig::Highway)
