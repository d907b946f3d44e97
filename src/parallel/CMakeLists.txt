barynet_layer(parallel PUBLIC barynet::geometry PRIVATE fmt::fmt Eigen3::Eigen)
