#include <algorithm>
#include <cmath>

#include "barynet/sigma_pi/model.hpp"
#include "features.hpp"

namespace barynet::sigma_pi {
namespace {

void require_consistent(bool condition) {
  if (!condition) throw bad_input("the sigma-pi model's tables do not agree with each other");
}

bool is_position(Index position, Index count) { return position >= 0 && position < count; }

// Removes and returns the first `count` entries.
template <class T>
std::span<const T> take(std::span<const T>& rest, Index count) {
  require_consistent(is_position(count, size_of(rest) + 1));
  const auto taken = rest.first(count);
  rest = rest.subspan(count);
  return taken;
}

void check_features(const Model& model) {
  for (const Feature& feature : model.features) {
    require_consistent(is_position(feature.column, size_of(model.inputs)) &&
                       feature.kind <= Feature::Kind::number);
    const Column& column = model.inputs[feature.column];
    if (!column.is_text() || feature.kind == Feature::Kind::is_missing) continue;
    require_consistent(feature.kind == Feature::Kind::equals && feature.value >= 0 &&
                       feature.value < static_cast<double>(column.categories.size()));
  }
}

}  // namespace

FlatNetwork flatten(const Network<double>& network) {
  FlatNetwork flat;
  for (const auto& [sources, products] : network.neurons) {
    flat.neurons.insert(flat.neurons.end(), {size_of(sources), size_of(products), 0});
    flat.sources.insert(flat.sources.end(), sources.begin(), sources.end());
    for (const auto& [factors, weight, sum, decides] : products) {
      flat.products.insert(flat.products.end(), {size_of(factors), sum, decides});
      flat.weights.push_back(weight);
      flat.factors.insert(flat.factors.end(), factors.begin(), factors.end());
    }
  }
  for (const Index voter : network.voters) flat.neurons[3 * voter + 2] = 1;
  return flat;
}

Network<double> unflatten(const FlatNetwork& flat) {
  std::span neurons(flat.neurons);
  std::span sources(flat.sources);
  std::span products(flat.products);
  std::span weights(flat.weights);
  std::span factors(flat.factors);
  Network<double> network;
  while (!neurons.empty()) {
    const auto entry = take(neurons, 3);
    if (entry[2] != 0) network.voters.push_back(size_of(network.neurons));
    auto& neuron = network.neurons.emplace_back();
    const auto own_sources = take(sources, entry[0]);
    neuron.sources.assign(own_sources.begin(), own_sources.end());
    for (const double weight : take(weights, entry[1])) {
      const auto product = take(products, 3);
      const auto own = take(factors, product[0]);
      neuron.products.push_back(
          {MultiIndex(own.begin(), own.end()), weight, product[1], product[2]});
    }
  }
  require_consistent(sources.empty() && products.empty() && weights.empty() && factors.empty());
  return network;
}

void check_consistency(const Model& model) {
  check_features(model);
  require_consistent(!model.network.voters.empty() &&
                     !(model.target.is_text() && model.ring == RingKind::prime));
  const Index sums = std::max<Index>(size_of(model.target.categories), 1);
  with_ring(model, [&](const auto& ring) {
    Index position = 0;
    for (const auto& [sources, products] : model.network.neurons) {
      for (const Index source : sources) require_consistent(is_position(source, position));
      const Index columns = size_of(model.features) + size_of(sources) * sums;
      for (const auto& product : products) {
        require_consistent(is_position(product.sum, sums) &&
                           ring.element(product.weight) == product.weight);
        for (const Factor factor : product.factors) {
          require_consistent(is_position(factor, 2 * columns));
        }
      }
      ++position;
    }
  });
}

}  // namespace barynet::sigma_pi
