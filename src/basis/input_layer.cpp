#include "barynet/basis/input_layer.hpp"

#include <array>

namespace barynet {
namespace {

#define BARYNET_ADDRESS_OF(name) &name##_basis,
constexpr std::array all_bases{BARYNET_FOR_EACH_BASIS(BARYNET_ADDRESS_OF)};
#undef BARYNET_ADDRESS_OF

}  // namespace

const BasisTraits& traits_of(Basis basis) { return *all_bases.at(static_cast<std::size_t>(basis)); }

std::vector<Basis> bases_with_estimators() {
  std::vector<Basis> found;
  for (std::size_t k = 0; k < all_bases.size(); ++k) {
    if (all_bases[k]->estimator != nullptr) found.push_back(static_cast<Basis>(k));
  }
  return found;
}

void check_basis_options(const ModelOptions& options) {
  for (const Basis basis : bases_with_estimators()) traits_of(basis).estimator->check(options);
}

ModelOptions options_of_target(const ModelOptions& options, Index target, Index targets) {
  const EstimatorTraits* estimator = traits_of(options.basis).estimator;
  return estimator != nullptr ? estimator->of_target(options, target, targets) : options;
}

}  // namespace barynet
