#pragma once

#include <algorithm>
#include <limits>
#include <numeric>
#include <span>
#include <vector>

#include "barynet/sigma_pi/network.hpp"
#include "barynet/sigma_pi/order.hpp"

namespace barynet::sigma_pi {

/// How neurons are linked. The defaults give one neuron. With `products` or `stops` they give the
/// paper's chain, `width` then makes it layered, and `window` lets a neuron see further back.
struct Shape {
  Index width = 1;   ///< Neurons in a layer
  Index window = 1;  ///< Earlier layers that a neuron sees
  /// A layer ends when one of its neurons has learned this many products.
  Index products = std::numeric_limits<Index>::max();
  /// A layer also ends after each of these numbers of blocks, in rising order: the paper's Nₚ.
  std::vector<Index> stops;
};

/// Examples with their targets. `counts` tells how many rows each stands for, if not one.
template <class Value>
struct Examples {
  Inputs<Value> inputs;
  std::vector<Value> targets;
  std::vector<Index> counts;
};

/// The paper's order for these inputs.
template <class Value>
[[nodiscard]] Order zero_order(const Inputs<Value>& inputs) {
  std::vector<bool> flags(inputs.columns());
  for (Index j = 0; j < inputs.columns(); ++j) flags[j] = inputs.is_flag(j);
  return zero_order(inputs.support, flags);
}

namespace detail {

/// The paper's pass for one neuron: a weight for each block that is not yet right.
template <Output Out>
class NeuronLearner {
 public:
  using Value = typename Out::Value;

  /// `inputs` are the examples' own, then the sources' signals. `place` is the neuron's in its
  /// layer, and the neuron starts as the identity on the source at that place in the last layer.
  NeuronLearner(const Examples<Value>& examples, const Inputs<Value>& inputs, const Out& out,
                std::vector<Index> sources, Index place, Index width)
      : examples_(&examples),
        inputs_(&inputs),
        out_(&out),
        place_(place),
        width_(width),
        sums_(inputs, out),
        deciders_(inputs.rows(), -1),
        neuron_{std::move(sources), {}} {
    if (neuron_.sources.empty()) return;
    const Index first_signal = inputs.columns() - (width - place) * out.sums();
    for (Index k = 0; k < out.sums(); ++k) add({{factor_of(first_signal + k)}, Value{1}, k});
  }

  /// Puts the block right and leaves the rows of the mask `earlier` as they are.
  void learn(const Block& block, std::span<const Word> earlier) {
    const auto& targets = examples_->targets;
    const auto right = [&](Index row) { return out_->right(sums_.at(row), targets[row]); };
    if (std::ranges::all_of(block.rows, right)) return;
    Product<Value> product{factors_for(block, earlier), {}, out_->sum_for(targets[block.rows[0]])};
    for (const Index row : block.rows) raise_weight(product, row);
    add(std::move(product));
    ++learned_;
  }

  [[nodiscard]] bool full(Index most) const { return learned_ >= most || saturated_; }
  [[nodiscard]] std::vector<Value> outputs() const { return sums_.outputs(); }

  /// Ends the learning. The mask `fitted` holds the rows learned so far.
  [[nodiscard]] Neuron<Value> finish(std::span<const Word> fitted) {
    for (Index row = 0; row < size_of(deciders_); ++row) {
      if (deciders_[row] < 0 || !test_bit(fitted, row)) continue;
      const auto& counts = examples_->counts;
      neuron_.products[deciders_[row]].decides += counts.empty() ? 1 : counts[row];
    }
    return std::move(neuron_);
  }

 private:
  /// The factors that are not zero anywhere in the block. A signal is offered only where it is
  /// one, since it must not make the weight's equation harder to solve.
  [[nodiscard]] MultiIndex common_factors(const Block& block) const {
    MultiIndex common;
    for (Index j = 0; j < inputs_->columns(); ++j) {
      const Index first = block.rows[0];
      const Factor factor = factor_of(j, !inputs_->support.holds(first, factor_of(j)));
      if (!inputs_->is_flag(j)) {
        const bool signal = j >= examples_->inputs.columns();
        if (is_complement(factor) || (signal && inputs_->values[j][first] != Value{1})) continue;
      }
      const auto holds = [&](Index row) { return inputs_->support.holds(row, factor); };
      if (std::ranges::all_of(block.rows, holds)) common.push_back(factor);
    }
    // The neurons of a layer break ties differently, or they would all be the same.
    std::rotate(common.begin(), common.begin() + size_of(common) * place_ / width_, common.end());
    return common;
  }

  [[nodiscard]] MultiIndex factors_for(const Block& block, std::span<const Word> earlier) const {
    // A number's correction harms the later rows that a shorter product would also reach.
    const bool may_improve = Out::signals_are_flags && (!neuron_.sources.empty() || place_ > 0);
    if (block.factors && !may_improve) return *block.factors;
    auto found = minimal_index(inputs_->support, common_factors(block), RowSet(earlier));
    if (block.factors && (!found || !prefer(*found, *block.factors))) return *block.factors;
    if (!found) throw RowsError(block.rows, "no product tells this row from the earlier ones");
    return std::move(*found);
  }

  /// The order's own product stands unless a shorter one is found. A neuron beside the
  /// first takes an equally short one too.
  [[nodiscard]] bool prefer(const MultiIndex& found, const MultiIndex& given) const {
    return found.size() < given.size() || (place_ > 0 && found.size() == given.size());
  }

  /// Adds to the weight what this row still needs.
  void raise_weight(Product<Value>& product, Index row) {
    const auto& ring = out_->ring;
    const Value target = examples_->targets[row];
    try {
      const Value p = sums_.product_at(product.factors, row);
      trial_.assign(sums_.at(row).begin(), sums_.at(row).end());
      trial_[product.sum] = ring.add(trial_[product.sum], ring.multiply(p, product.weight));
      if (out_->right(trial_, target)) return;
      const auto more = out_->solve(trial_, p, target);
      if (!more) throw RowsError({row}, "no weight w in this ring solves out(s + p·w) = y");
      product.weight = ring.add(product.weight, *more);
      saturated_ = saturated_ || out_->saturated(ring.multiply(p, product.weight));
    } catch (const Overflow& overflow) {
      throw RowsError({row}, overflow.what());
    }
  }

  void add(Product<Value> product) {
    for (const Index row : sums_.add(product)) {
      if (out_->sum_for(examples_->targets[row]) == product.sum) {
        deciders_[row] = size_of(neuron_.products);
      }
    }
    neuron_.products.push_back(std::move(product));
  }

  const Examples<Value>* examples_;
  const Inputs<Value>* inputs_;
  const Out* out_;
  Index place_;
  Index width_;
  Sums<Out> sums_;
  std::vector<Index> deciders_;
  Neuron<Value> neuron_;
  std::vector<Value> trial_;
  Index learned_ = 0;
  bool saturated_ = false;
};

}  // namespace detail

/// Learns the examples in one pass, in the given order. Each layer is right on every example up to
/// the last that it took, and the last layer's neurons are the voters. A neuron whose weights near
/// overflow hands over to another, as in a chain. Throws RowsError for a row that it cannot fit.
template <Output Out, class Value = typename Out::Value>
[[nodiscard]] Network<Value> learn(const Examples<Value>& examples, const Order& order,
                                   const Out& out, const Shape& shape = {}) {
  Network<Value> network;
  Inputs<Value> inputs = examples.inputs;
  std::vector<Word> fitted(inputs.support.words());
  std::vector<std::vector<Value>> recent;  // The outputs of the neurons within the window
  Index done = 0;
  do {
    std::vector<Index> sources(recent.size());
    std::iota(sources.begin(), sources.end(), size_of(network.neurons) - size_of(recent));
    inputs.resize_columns(examples.inputs.columns());
    for (const auto& outputs : recent) append_signals(inputs, outputs, out);

    std::vector<detail::NeuronLearner<Out>> layer;
    for (Index place = 0; place < shape.width; ++place) {
      layer.emplace_back(examples, inputs, out, sources, place, shape.width);
    }
    for (bool full = false; !full && done < size_of(order);) {
      for (auto& neuron : layer) {
        neuron.learn(order[done], fitted);
        full = full || neuron.full(shape.products);
      }
      for (const Index row : order[done].rows) flip_bit(fitted, row);
      full = std::ranges::binary_search(shape.stops, ++done) || full;
    }

    network.voters.clear();
    for (auto& neuron : layer) {
      recent.push_back(neuron.outputs());
      network.voters.push_back(size_of(network.neurons));
      network.neurons.push_back(neuron.finish(fitted));
    }
    if (size_of(recent) > shape.window * shape.width) {
      recent.erase(recent.begin(), recent.begin() + shape.width);
    }
  } while (done < size_of(order));
  return network;
}

}  // namespace barynet::sigma_pi
