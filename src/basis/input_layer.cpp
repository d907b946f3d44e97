#include "barynet/basis/input_layer.hpp"

#include <array>

namespace barynet {

const BasisTraits& traits_of(Basis basis) {
#define BARYNET_ADDRESS_OF(name) &name##_basis,
  static constexpr std::array all{BARYNET_FOR_EACH_BASIS(BARYNET_ADDRESS_OF)};
#undef BARYNET_ADDRESS_OF
  return *all.at(static_cast<std::size_t>(basis));
}

}  // namespace barynet
