barynet_test(study RANKS 1 2 LIBRARIES barynet::study)
