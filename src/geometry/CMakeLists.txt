barynet_layer(geometry PUBLIC barynet::core)
barynet_use_simd(geometry)
# Fusing a product into a sum would break the exact transformations of double-double arithmetic.
set_source_files_properties(solver/precise_solver.cpp mesh/predicates.cpp
  PROPERTIES COMPILE_OPTIONS -ffp-contract=off)
# Nor may it make equal distances differ by the way in which a neighbour was found.
set_source_files_properties(index/ball_search.cpp index/cone.cpp index/nearest_within.cpp
  index/sample_index.cpp index/packet_neighbours.cpp index/streams.cpp
  PROPERTIES COMPILE_OPTIONS -ffp-contract=off)
# These use that arithmetic too. Packing their scalar work into vectors stalls it.
set_source_files_properties(descent/simplex_descent.cpp space/triangulate.cpp space/walk.cpp
  PROPERTIES COMPILE_OPTIONS "-ffp-contract=off;-fno-tree-vectorize")
