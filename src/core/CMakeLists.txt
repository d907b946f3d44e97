barynet_layer(core PRIVATE Threads::Threads)
