barynet_layer(mpi PUBLIC barynet::parallel MPI::MPI_CXX)
target_compile_definitions(barynet_mpi PUBLIC BARYNET_WITH_MPI)
