barynet_layer(parallel PUBLIC barynet::basis barynet::geometry PRIVATE fmt::fmt Eigen3::Eigen)
