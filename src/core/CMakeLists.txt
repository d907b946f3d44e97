barynet_layer(core)
