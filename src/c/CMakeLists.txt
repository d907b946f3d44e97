barynet_layer(c PUBLIC barynet::mpi PRIVATE barynet::io barynet::network fmt::fmt)
