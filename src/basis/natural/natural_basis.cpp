#include "barynet/basis/input_layer.hpp"

namespace barynet {

const BasisTraits natural_basis{
    .is_simplicial = false,
    .make_layer = [](const ModelOptions&, DistributedSamples&,
                     const Matrix&) -> std::unique_ptr<InputLayer> {
      throw bad_input("this build has no natural neighbours: use `basis` delaunay");
    }};

}  // namespace barynet
