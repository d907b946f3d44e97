barynet_layer(parallel PUBLIC barynet::basis barynet::geometry MPI::MPI_CXX PRIVATE fmt::fmt Eigen3::Eigen)
