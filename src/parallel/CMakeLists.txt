barynet_layer(parallel PUBLIC barynet::core MPI::MPI_CXX PRIVATE fmt::fmt)
